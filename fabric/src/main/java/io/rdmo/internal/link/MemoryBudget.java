package io.rdmo.internal.link;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;

/**
 * Bytes that links share for their large buffers, given out in the order in which they were asked for. A link that must
 * wait first gives back all it has, so none waits while it holds any. Any thread may use it.
 */
public final class MemoryBudget {
    private final Set<Share> holders = new HashSet<>();
    private final SequencedSet<Share> line = new LinkedHashSet<>();
    private long free;
    private volatile boolean isContended;

    /** It must hold the largest that one link asks for, which is under 32 MiB. */
    public MemoryBudget(long bytes) {
        free = bytes;
    }

    /** The bell rings when the share has got what it waits for, and when another starts to wait. */
    Share newShare(Runnable bell) {
        return new Share(bell);
    }

    /** Whether holders should give back what they are not using at this moment. */
    boolean isContended() {
        return isContended;
    }

    private void serveLine() {
        while (!line.isEmpty() && line.getFirst().awaited <= free) {
            Share first = line.removeFirst();
            first.add(first.awaited);
            first.bell.run();
        }
        isContended = !line.isEmpty();
    }

    /** What one link holds or waits for. */
    final class Share {
        private final Runnable bell;
        private long held;
        private long awaited;

        private Share(Runnable bell) {
            this.bell = bell;
        }

        /** Returns whether it holds that much in all, taking more only if nobody waits and there is enough. */
        boolean tryHold(long bytes) {
            synchronized (MemoryBudget.this) {
                if (bytes > held && line.isEmpty() && bytes - held <= free) {
                    add(bytes - held);
                }
                return bytes <= held;
            }
        }

        /** Gives back all it holds, and joins the line unless it is there. {@link #tryHold} tells when it is served. */
        void await(long bytes) {
            synchronized (MemoryBudget.this) {
                if (held >= bytes || (line.contains(this) && awaited == bytes)) {
                    return;
                }
                release();
                awaited = bytes;
                line.add(this);
                serveLine();
                holders.forEach(holder -> holder.bell.run());
            }
        }

        /** Gives back all it holds, and leaves the line. */
        void release() {
            synchronized (MemoryBudget.this) {
                free += held;
                held = 0;
                holders.remove(this);
                line.remove(this);
                serveLine();
            }
        }

        private void add(long bytes) {
            free -= bytes;
            held += bytes;
            holders.add(this);
        }
    }
}
