package io.rdmo.internal.link;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;

/**
 * Bytes that links share for their large buffers, granted first come, first served. A link that must wait first
 * releases all its bytes, so no link waits while holding any. Any thread may use a budget.
 */
public final class MemoryBudget {
    private final Set<Share> holders = new HashSet<>();
    private final SequencedSet<Share> waiters = new LinkedHashSet<>();
    private long free;
    private volatile boolean isContended;

    /** Creates a budget, which must cover the largest request of one link. That request is under 32 MiB. */
    public MemoryBudget(long bytes) {
        free = bytes;
    }

    /** Creates a share. {@code bell} runs when the share's wait is over, and when another share starts to wait. */
    Share newShare(Runnable bell) {
        return new Share(bell);
    }

    /** Whether holders should give back what they are not using at this moment. */
    boolean isContended() {
        return isContended;
    }

    private void serveWaiters() {
        while (!waiters.isEmpty() && waiters.getFirst().awaited <= free) {
            Share first = waiters.removeFirst();
            first.add(first.awaited);
            first.bell.run();
        }
        isContended = !waiters.isEmpty();
    }

    /** What one link holds or waits for. */
    final class Share {
        private final Runnable bell;
        private long held;
        private long awaited;

        private Share(Runnable bell) {
            this.bell = bell;
        }

        /** Returns whether the share holds {@code bytes} in all. Takes more only if they are free and none waits. */
        boolean tryHold(long bytes) {
            synchronized (MemoryBudget.this) {
                if (bytes > held && waiters.isEmpty() && bytes - held <= free) {
                    add(bytes - held);
                }
                return bytes <= held;
            }
        }

        /** Releases all and queues for {@code bytes}, unless already queued. Poll {@link #tryHold} for the grant. */
        void await(long bytes) {
            synchronized (MemoryBudget.this) {
                if (held >= bytes || (waiters.contains(this) && awaited == bytes)) {
                    return;
                }
                release();
                awaited = bytes;
                waiters.add(this);
                serveWaiters();
                holders.forEach(holder -> holder.bell.run());
            }
        }

        /** Releases the share's bytes, and stops waiting for more. */
        void release() {
            synchronized (MemoryBudget.this) {
                free += held;
                held = 0;
                holders.remove(this);
                waiters.remove(this);
                serveWaiters();
            }
        }

        private void add(long bytes) {
            free -= bytes;
            held += bytes;
            holders.add(this);
        }
    }
}
