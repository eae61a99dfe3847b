package io.rdmo.internal.fabric;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The JVM's signal handlers, put back on closing. Libraries that libfabric links install their own when they load or
 * open an endpoint, and the JVM then dies of its next null check or safepoint.
 */
final class Signals implements AutoCloseable {
    /** SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGUSR2, SIGPIPE and SIGTERM. */
    private static final int[] GUARDED = {1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 15};

    private static final MemorySegment SIGACTION = Native.libc("sigaction");

    private final Arena arena = Arena.ofConfined();
    private final long[] saved = new long[GUARDED.length];

    Signals() {
        for (int i = 0; i < GUARDED.length; i++) {
            saved[i] = action(GUARDED[i]);
        }
    }

    /** The address of a {@code struct sigaction}, whose first field is the handler. */
    private long action(int signal) {
        long action = Native.struct(arena);
        Native.call(SIGACTION, signal, 0, action);
        return action;
    }

    @Override
    public void close() {
        for (int i = 0; i < GUARDED.length; i++) {
            if (Native.getLong(action(GUARDED[i])) != Native.getLong(saved[i])) {
                Native.call(SIGACTION, GUARDED[i], saved[i], 0);
            }
        }
        arena.close();
    }
}
