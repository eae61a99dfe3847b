package io.rdmo.internal.remote;

import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.RegionMemory;
import io.rdmo.internal.store.SharedMappings;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a remote worker's region that a process on this host exposes. The worker reports a drop to that process.
 * Any other process has to ask the worker: at most ten times a second, and only while nobody exposes the file.
 */
final class ExposedMemory implements RegionMemory {
    private static final long NANOS_BETWEEN_LOOKS = TimeUnit.MILLISECONDS.toNanos(100);

    private final RemoteTarget target;
    private final StoredRegion region;
    private final @Nullable ExposedBuffer own;
    private volatile @Nullable MemorySegment bytes;
    private volatile long lookedAt;
    private @Nullable Boolean wasReplaced;

    ExposedMemory(RemoteTarget target, StoredRegion region) {
        this.target = target;
        this.region = region;
        own = region.own();
    }

    @Override
    public MemorySegment borrow() throws IOException {
        MemorySegment known = bytes;
        boolean isLive = own != null ? !own.isDropped() : System.nanoTime() - lookedAt < NANOS_BETWEEN_LOOKS;
        return known != null && isLive ? known : look();
    }

    @Override
    public MemorySegment share() throws IOException {
        return borrow();
    }

    @Override
    public long size(long wanted) {
        return target.sizeOf(region, wanted);
    }

    private synchronized MemorySegment look() throws IOException {
        if (wasReplaced != null) {
            throw new Dropped(region.name(), wasReplaced);
        }
        MemorySegment known = bytes;
        try {
            // What is exposed at the path may be a later region's file.
            if (known == null || own != null || !ExposedBuffer.isExposed(region.file()) || !region.isWithinReach()) {
                target.requireListed(region);
            }
            if (own != null && own.isDropped()) {
                throw new Dropped(region.name(), false);
            }
        } catch (Dropped dropped) {
            wasReplaced = dropped.isReplaced();
            bytes = null;
            throw dropped;
        }
        known = known != null ? known : SharedMappings.of(region);
        lookedAt = System.nanoTime();
        bytes = known;
        return known;
    }
}
