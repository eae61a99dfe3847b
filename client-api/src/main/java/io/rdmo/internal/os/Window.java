package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_CHAR;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The size of a terminal, in characters. */
public record Window(int rows, int columns) {
    private static final int STANDARD_OUTPUT = 1;
    private static final long TIOCGWINSZ = 0x5413;

    /** That of standard output as it is now, or 24 by 80 if it tells none. */
    public static Window ofOutput() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment winsize = arena.allocate(JAVA_CHAR, 4);
            Libc.ioctl(STANDARD_OUTPUT, TIOCGWINSZ, winsize);
            Window told = new Window(winsize.getAtIndex(JAVA_CHAR, 0), winsize.getAtIndex(JAVA_CHAR, 1));
            return told.rows > 0 && told.columns > 0 ? told : new Window(24, 80);
        }
    }
}
