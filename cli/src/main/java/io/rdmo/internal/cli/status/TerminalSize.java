package io.rdmo.internal.cli.status;

import static java.lang.foreign.ValueLayout.JAVA_CHAR;

import io.rdmo.internal.os.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The size of a terminal, in characters. */
public record TerminalSize(int rows, int columns) {
    private static final int STANDARD_OUTPUT = 1;
    private static final long TIOCGWINSZ = 0x5413;

    /** The current size of standard output, or 24 by 80 if the size is unknown. */
    public static TerminalSize ofOutput() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment winsize = arena.allocate(JAVA_CHAR, 4);
            Libc.ioctl(STANDARD_OUTPUT, TIOCGWINSZ, winsize);
            TerminalSize told = new TerminalSize(winsize.getAtIndex(JAVA_CHAR, 0), winsize.getAtIndex(JAVA_CHAR, 1));
            return told.rows > 0 && told.columns > 0 ? told : new TerminalSize(24, 80);
        }
    }
}
