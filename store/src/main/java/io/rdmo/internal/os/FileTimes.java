package io.rdmo.internal.os;

import java.lang.foreign.Arena;
import java.nio.file.Path;

/** Sets the times of files. The JDK can only set an explicit time, which only a file's owner may do. */
public final class FileTimes {
    private FileTimes() {}

    /** Sets a file's times to now. Does nothing if the file is missing or the caller may not write it. */
    public static void touch(Path file) {
        try (Arena arena = Arena.ofConfined()) {
            Libc.touch(Libc.path(file, arena));
        }
    }
}
