package io.rdmo.internal.remote;

import io.rdmo.internal.protocol.ExposeFrame;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.RingAdoption;
import io.rdmo.internal.store.RingHeader;
import io.rdmo.internal.store.RingStamp;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import org.jspecify.annotations.Nullable;

/**
 * Maintains the header of a ring that this process exposes, as a worker does for the rings on its own host. Used by the
 * thread that creates the {@link Exposer}, and then by the exposer's own thread.
 */
final class ExposedRing implements AutoCloseable {
    private final ExposedBuffer memory;
    private final long target;
    private final boolean isKnown;
    private final RingStamp stamp;
    private final boolean hasFile;
    private @Nullable Hold doubt;

    /** From the first stamp on, holds the lock that tells readers that the stamp's writer is alive. */
    private @Nullable Arena lock;

    /** @param isKnown whether the target has had this memory before */
    ExposedRing(ExposedBuffer memory, long target, boolean isKnown) throws IOException {
        this.memory = memory;
        this.target = target;
        this.isKnown = isKnown;
        RingHeader.makeOrAdopt(memory.bytes(), memory.file());
        stamp = new RingStamp(memory.bytes(), memory.file());
        hasFile = !memory.file().equals(StoredRegion.NO_FILE);
        doubt = hasFile ? stamp.doubt().orElse(null) : null;
        if (doubt == null && stamp.isHeld() && RingAdoption.targetOf(memory.bytes()) != target) {
            doubt = Hold.COPY;
        }
    }

    /**
     * Prepares the ring for a worker, which may write as soon as it has the {@link ExposeFrame}. If the ring may be
     * torn, returns why the worker must hold the target instead.
     */
    @Nullable
    Hold beforeExposing() throws IOException {
        if (doubt == null) {
            RingAdoption.handTo(target, memory.bytes(), isKnown);
            setStamp(false);
        }
        return doubt;
    }

    void afterExposing(boolean forcesGroups, boolean isHeld) throws IOException {
        stamp.setHeld(isHeld);
        RingAdoption.handTo(target, memory.bytes(), isKnown);
        // The target's hold now replaces the doubt.
        doubt = null;
        setStamp(forcesGroups);
    }

    @SuppressWarnings("MustBeClosedChecker") // This object owns the arena.
    private void setStamp(boolean forcesGroups) throws IOException {
        if (!hasFile) {
            return;
        }
        if (lock == null) {
            lock = Arena.ofShared();
            stamp.start(lock, forcesGroups);
        } else {
            stamp.set(forcesGroups);
        }
    }

    void setHeld(boolean held) {
        stamp.setHeld(held);
    }

    /** Call only when no link is open. */
    @Override
    public void close() {
        try (Arena stamped = lock) {
            if (stamped != null) {
                stamp.clear();
            }
        } catch (UncheckedIOException stampStays) {
            // After a reboot the ring is then held, as it must be if its writes could not be forced.
        }
    }
}
