package io.rdmo.internal.fabric;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Saves the JVM's signal handlers, and restores them on closing. Libraries that libfabric links install their own
 * handlers when they load or open an endpoint, and the JVM would then crash at its next null check or safepoint.
 */
final class SignalHandlers implements AutoCloseable {
    /** SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGUSR2, SIGPIPE and SIGTERM. */
    private static final int[] GUARDED = {1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 15};

    private static final MemorySegment SIGACTION = Native.libc("sigaction");

    // Threads that open links at once share one saved set, or a later thread could save a library's handler instead.
    private static final long[] SAVED = new long[GUARDED.length];
    private static final long CURRENT = Native.struct(Arena.global());
    private static int open;

    static {
        Arrays.setAll(SAVED, _ -> Native.struct(Arena.global()));
    }

    SignalHandlers() {
        enter();
    }

    private static synchronized void enter() {
        if (open++ == 0) {
            for (int i = 0; i < GUARDED.length; i++) {
                Native.call(SIGACTION, GUARDED[i], 0, SAVED[i]);
            }
        }
    }

    @Override
    public void close() {
        leave();
    }

    private static synchronized void leave() {
        open--;
        for (int i = 0; i < GUARDED.length; i++) {
            Native.call(SIGACTION, GUARDED[i], 0, CURRENT);
            // The first field of a struct sigaction is the handler.
            if (Native.getLong(CURRENT) != Native.getLong(SAVED[i])) {
                Native.call(SIGACTION, GUARDED[i], SAVED[i], 0);
            }
        }
    }
}
