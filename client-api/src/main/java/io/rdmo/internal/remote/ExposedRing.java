package io.rdmo.internal.remote;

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
 * Keeps the header of a ring that this process offers, as a worker does for the rings on its own host. The {@link
 * Exposer}'s maker uses it, and then its thread.
 */
final class ExposedRing implements AutoCloseable {
    private final ExposedBuffer memory;
    private final long target;
    private final boolean isKnown;
    private final RingStamp stamp;
    private final boolean hasFile;
    private @Nullable Hold doubt;

    /** Keeps the lock by which readers know that the stamp's writer is alive, from the first stamp on. */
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
     * Readies the ring for a worker, which may write as soon as it has the offer. Returns why the worker must hold the
     * target instead, if the ring may be torn.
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
        // The target's hold now stands for the doubt.
        doubt = null;
        setStamp(forcesGroups);
    }

    @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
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

    /** Call it once no link is open. */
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
