package io.rdmo.internal.fabric;

import static io.rdmo.internal.fabric.Native.putInt;
import static io.rdmo.internal.fabric.Native.putLong;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Sleeps on a provider's descriptor and on a private eventfd. With {@code fi_cq_sread} and {@code fi_cq_signal},
 * another thread would call into a queue that the adapter may be closing; also, not every provider has those functions.
 */
final class CompletionWaiter {
    private static final int EFD_NONBLOCK_CLOEXEC = 0x800 | 0x80000;
    private static final int POLLIN = 1;
    private static final int POLLFD_BYTES = 8;
    private static final long SECOND_NANOS = 1_000_000_000;
    private static final MemorySegment PPOLL = Native.libc("ppoll");
    private static final MemorySegment READ = Native.libc("read");
    private static final MemorySegment WRITE = Native.libc("write");

    /** Set by any thread, and cleared by the waiting thread. */
    private final AtomicBoolean woken = new AtomicBoolean();

    /** The waiter sets this flag and then reads {@code woken}. A waker does the reverse, so one sees the other. */
    private volatile boolean sleeping;

    private final int bell;
    private final long descriptors;
    private final long timeout;
    private final long one;
    private final long count;
    private boolean closed;

    CompletionWaiter(Arena arena) throws IOException {
        descriptors = Native.struct(arena);
        timeout = Native.struct(arena);
        one = Native.struct(arena);
        count = Native.struct(arena);
        putLong(one, 1);
        bell = (int) Native.call(Native.libc("eventfd"), 0, EFD_NONBLOCK_CLOEXEC);
        if (bell < 0) {
            throw new IOException("cannot create an eventfd: check the limit on open files, ulimit -n");
        }
    }

    /** Whether {@link #wake} was called since this method last returned true. */
    boolean takeWake() {
        return woken.getAndSet(false);
    }

    /** Sleeps on the descriptor for up to {@code nanos}, but may return early. A negative descriptor is ignored. */
    void sleep(int descriptor, long nanos) {
        watch(descriptors, bell);
        watch(descriptors + POLLFD_BYTES, descriptor);
        putLong(timeout, nanos / SECOND_NANOS);
        putLong(timeout + Long.BYTES, nanos % SECOND_NANOS);
        sleeping = true;
        if (!woken.get()) {
            Native.call(PPOLL, descriptors, 2, timeout, 0);
        }
        sleeping = false;
        boolean wasRung = Native.getInt(descriptors + Integer.BYTES) >>> Short.SIZE != 0;
        if (wasRung) {
            Native.call(READ, bell, count, Long.BYTES);
        }
    }

    /** A little-endian {@code struct pollfd}: the descriptor, 16 bits of events wanted, and 16 of events seen. */
    private static void watch(long entry, int descriptor) {
        putInt(entry, descriptor);
        putInt(entry + Integer.BYTES, POLLIN);
    }

    void wake() {
        if (!woken.getAndSet(true) && sleeping) {
            ring();
        }
    }

    private synchronized void ring() {
        if (!closed) {
            Native.call(WRITE, bell, one, Long.BYTES);
        }
    }

    synchronized void close() {
        closed = true;
        Native.call(Native.libc("close"), bell);
    }
}
