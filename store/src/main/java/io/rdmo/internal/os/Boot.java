package io.rdmo.internal.os;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** Identifies the current boot of the kernel. Writes that an earlier boot had not forced to disk may be lost. */
public final class Boot {
    private static volatile long id;

    private Boot() {}

    /** This process, as {@code PID@HOST}. */
    public static String process() throws IOException {
        return ProcessHandle.current().pid() + "@"
                + Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    }

    /** The id of the current boot, which is never zero. */
    public static long id() throws IOException {
        if (id == 0) {
            try (FileInputStream in = new FileInputStream("/proc/sys/kernel/random/boot_id")) {
                UUID boot = UUID.fromString(new String(in.readAllBytes(), StandardCharsets.US_ASCII).strip());
                id = (boot.getMostSignificantBits() ^ boot.getLeastSignificantBits()) | 1;
            }
        }
        return id;
    }
}
