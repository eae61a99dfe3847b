package io.rdmo.internal.worker;

import io.rdmo.internal.exposed.MemoryLink;
import io.rdmo.internal.exposed.RemoteRegion;
import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.memory.Memory;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RegionTable;
import io.rdmo.internal.os.SmallPages;
import io.rdmo.internal.store.FailedForce;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** All of a target's regions, mapped here or exposed by other hosts. Only the engine's thread uses them. */
final class TargetMemory implements Memory {
    private record RemoteAccess(RemoteRegion region, MemoryLink memoryLink, long operationsBefore) {
        long operations() {
            return memoryLink.operations() - operationsBefore;
        }
    }

    private final OwnerWaker ownerWaker;
    private final MappedMemory mapped;
    private final Runnable bell;
    private final boolean isSync;
    private final RegionTable<RemoteRegion> remotes = new RegionTable<>();
    private final RegionTable<RegionShape> deferrable = new RegionTable<>();
    private final RegionTable<SmallPages> forcedRings = new RegionTable<>();
    private final List<RemoteAccess> far = new ArrayList<>();
    private long operationsOfDetached;

    /** The bell wakes the engine's thread. */
    TargetMemory(OwnerWaker ownerWaker, Runnable bell, boolean isSync) {
        this.isSync = isSync;
        this.ownerWaker = ownerWaker;
        this.bell = bell;
        mapped = new MappedMemory(ownerWaker);
    }

    void take(MappedRegions.Change change) {
        for (int generation : change.detached()) {
            mapped.detach(generation);
            deferrable.remove(generation);
            forcedRings.remove(generation);
            ownerWaker.detach(generation);
            if (remote(generation) != null) {
                remotes.remove(generation);
                RemoteAccess gone = far.stream()
                        .filter(each -> each.region.generation() == generation)
                        .findAny()
                        .orElseThrow();
                operationsOfDetached += gone.operations();
                far.remove(gone);
            }
        }
        change.attached().forEach((region, bytes) -> {
            mapped.attach(region.generation(), bytes);
            ownerWaker.attach(region, bytes);
        });
        for (RegionShape region : change.deferrable()) {
            deferrable.put(region.generation(), region);
            if (isSync && region.kind() == RegionShape.Kind.RING) {
                forcedRings.put(
                        region.generation(),
                        new SmallPages(Objects.requireNonNull(change.attached().get(region))));
            }
        }
        change.exposed().forEach((generation, memoryLink) -> {
            RemoteRegion region = new RemoteRegion(generation, memoryLink, bell);
            remotes.put(generation, region);
            far.add(new RemoteAccess(region, memoryLink, memoryLink.operations()));
        });
    }

    private @Nullable RemoteRegion remote(int generation) {
        return far.isEmpty() ? null : remotes.get(generation);
    }

    boolean isAllMapped() {
        return far.isEmpty();
    }

    /** How many copies, stores and RMA operations this memory has performed. */
    long writes() {
        long writes = mapped.writes() + operationsOfDetached;
        for (int i = 0; i < far.size(); i++) {
            writes += far.get(i).operations();
        }
        return writes;
    }

    /** Call after each turn of the engine. Starts the remote transfers that the turn asked for. */
    void handOver() {
        for (int i = 0; i < far.size(); i++) {
            far.get(i).region.handOver();
        }
    }

    /** Call once the engine has stopped, before the queues and buffers that its writes came from are freed. */
    void recall() {
        far.forEach(each -> each.region.recall());
    }

    @Override
    public void fetch(int generation, long offset, long ticket, Arrivals arrivals) {
        RemoteRegion region = remote(generation);
        if (region != null) {
            region.fetch(offset, ticket, arrivals);
        } else {
            mapped.fetch(generation, offset, ticket, arrivals);
        }
    }

    @Override
    public void expect(int generation, long[] offsets, int first, int end) {
        mapped.expect(generation, offsets, first, end);
    }

    @Override
    public void write(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        RemoteRegion region = remote(generation);
        if (region != null) {
            region.write(offset, source, sourceOffset, length);
        } else {
            mapped.write(generation, offset, source, sourceOffset, length);
        }
    }

    @Override
    public void publish(int generation, long offset, long value) {
        RemoteRegion region = remote(generation);
        if (region != null) {
            region.publish(offset, value);
        } else {
            mapped.publish(generation, offset, value);
        }
    }

    @Override
    public void force(int generation) {
        RemoteRegion region = remote(generation);
        if (region != null) {
            region.force();
        } else {
            try {
                mapped.force(generation);
            } catch (UncheckedIOException e) {
                throw failedForce(generation, e);
            }
        }
    }

    @Override
    public void forceRange(int generation, long offset, long length) {
        if (remote(generation) != null) {
            force(generation);
        } else {
            SmallPages ring = forcedRings.get(generation);
            if (ring != null) {
                ring.readBeyond(offset, length);
            }
            try {
                mapped.forceRange(generation, offset, length);
            } catch (UncheckedIOException e) {
                throw failedForce(generation, e);
            }
        }
    }

    private static UncheckedIOException failedForce(int generation, UncheckedIOException cause) {
        return FailedForce.of("the region of generation " + generation, cause);
    }

    @Override
    public boolean mayDeferForce(int generation) {
        return deferrable.get(generation) != null;
    }

    @Override
    public boolean poll() {
        boolean finished = false;
        for (int i = 0; i < far.size(); i++) {
            finished |= far.get(i).region.poll();
        }
        return finished;
    }

    @Override
    public boolean isDelivered() {
        boolean delivered = mapped.isDelivered();
        for (int i = 0; i < far.size(); i++) {
            delivered &= far.get(i).region.isIdle();
        }
        return delivered;
    }

    @Override
    public boolean isOrdered() {
        return far.isEmpty();
    }
}
