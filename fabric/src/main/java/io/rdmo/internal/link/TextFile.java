package io.rdmo.internal.link;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** Reads a file of settings, however an editor or a shell has saved it. */
public final class TextFile {
    private static final int MAX_BYTES = 1 << 20;

    private TextFile() {}

    /**
     * Returns the text without byte-order marks, of which {@code cat} may have left several.
     *
     * @param what the kind of file, for errors
     * @throws IllegalArgumentException if the file is over 1 MiB, or, with the cause, if it cannot be read
     */
    public static String read(Path file, String what) {
        byte[] bytes = firstBytes(file, what, MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new IllegalArgumentException("the " + what + " " + file + " is over 1 MiB, which is the limit");
        }
        boolean hasUtf16Mark = bytes.length > 0 && Byte.toUnsignedInt(bytes[0]) >= 0xFE;
        return new String(bytes, hasUtf16Mark ? UTF_16 : UTF_8).replace("\uFEFF", "");
    }

    static byte[] firstBytes(Path file, String what, int most) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            return in.readNBytes(most);
        } catch (IOException e) {
            throw new IllegalArgumentException("cannot read the " + what + " " + e.getMessage(), e);
        }
    }
}
