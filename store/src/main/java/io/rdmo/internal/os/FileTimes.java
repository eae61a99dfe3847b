package io.rdmo.internal.os;

import java.lang.foreign.Arena;
import java.nio.file.Path;

/** Sets the times of files. The JDK's way names a time, which only a file's owner may do. */
public final class FileTimes {
    private FileTimes() {}

    /** Gives a file the present time, unless it is missing or the caller may not write it. */
    public static void touch(Path file) {
        try (Arena arena = Arena.ofConfined()) {
            Libc.touch(Libc.path(file, arena));
        }
    }
}
