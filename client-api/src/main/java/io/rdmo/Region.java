package io.rdmo;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.ops.RegionOperand;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.RegionMemory;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One generation of a named span of a target's memory. Any thread may use it. A process maps each region once, however
 * often it looks the region up.
 *
 * <p>Once the region or its target has been dropped, each read of the region, here or through a {@link Pointer} or
 * {@link Guard}, throws {@link RejectedException}: with {@link Status#STALE_REGION} if another region now has the name,
 * and otherwise with {@link Status#UNKNOWN_REGION}.
 */
public final class Region {
    final Target target;
    final RegionShape shape;
    final RegionOperand pushes;
    final RegionOperand adds;
    private final StoredRegion stored;
    private final RegionMemory memory;
    private volatile boolean wasWithinReach;

    Region(Target target, StoredRegion stored) {
        this.target = target;
        this.stored = stored;
        memory = target.backend().memory(stored);
        shape = stored.shape();
        pushes = new RegionOperand(OpsTable.PUSH.code(), shape.generation());
        adds = new RegionOperand(OpsTable.ADD.code(), shape.generation());
    }

    /** {@return the region's name} */
    public String name() {
        return stored.name();
    }

    /** {@return the region's size in bytes} */
    public long size() {
        return shape.size();
    }

    /** {@return a number that no other region of this target has had, or will have} */
    public long generation() {
        return shape.generation();
    }

    /** {@return whether the region is a ring, which takes pushes and no other op} */
    public boolean isRing() {
        return stored.isRing();
    }

    /**
     * Returns the file that holds exactly the region's bytes, on the host that has them. Any program there may map it.
     * Only an {@linkplain Target#expose(String, MemorySegment) exposed segment} has no file. After power loss under
     * {@code --sync}, a file that the region's creator did not choose is complete only once a worker has started.
     */
    public Optional<Path> path() {
        return Optional.of(stored.file()).filter(file -> !file.equals(StoredRegion.NO_FILE));
    }

    /**
     * Returns the live memory, with no copy. The segment stays valid while it is reachable: after a drop it still shows
     * the last bytes, and holds their disk space. To detect a drop, call this method again (a few loads). Write to a
     * pointer only as {@link Pointer#set} allows. Under {@code --sync}, pause before a write that must survive power
     * loss.
     *
     * @throws UnavailableException if the memory cannot be mapped in this process, as after a drop, or on another host
     */
    public MemorySegment bytes() {
        try {
            return memory.share();
        } catch (IOException e) {
            throw new UnavailableException(e);
        }
    }

    /**
     * Returns the live memory for one access. If that throws {@link IllegalStateException}, ask {@link #isRemapped}.
     */
    MemorySegment borrow() {
        try {
            return memory.borrow();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Whether an access failed because another thread replaced the borrowed mapping, and may be retried. */
    boolean isRemapped(MemorySegment borrowed) {
        return !borrow().scope().equals(borrowed.scope());
    }

    private static RdmoException failure(IOException cause) {
        return cause instanceof RegionMemory.Dropped dropped
                ? new RejectedException(
                        "access",
                        dropped.isReplaced() ? Status.STALE_REGION : Status.UNKNOWN_REGION,
                        Failures.explain(dropped))
                : new UnavailableException(cause);
    }

    /**
     * Returns the word at that offset of this region as a pointer into all of {@code data}. Keep the result:
     * consecutive appends through the same {@code Pointer} object are stored and applied as one. If you have many
     * pointers, they are fastest in a different region from their data.
     *
     * @throws RejectedException if the word is outside this region, or its offset is not a multiple of 8
     * @throws IllegalArgumentException if {@code data} belongs to another target
     */
    public Pointer pointer(long offset, Region data) {
        target.requireSame(data.target);
        reject("pointer", Refusal.checkWord(shape, offset));
        return new Pointer(this, offset, data, 0, data.size());
    }

    /**
     * Returns the word at that offset as a guard, under which rows can be written and read whole.
     *
     * @throws RejectedException if the word is outside this region, or its offset is not a multiple of 8
     */
    public Guard guard(long offset) {
        reject("guard", Refusal.checkWord(shape, offset));
        return new Guard(this, offset);
    }

    /**
     * Loads the word at that offset atomically, with acquire order, as for a counter that {@link Requests#add} updates.
     * Works from any host that is connected to the worker.
     *
     * @throws RejectedException if the word is outside this region, or its offset is not a multiple of 8
     */
    public long counter(long offset) {
        reject("counter", Refusal.checkWord(shape, offset));
        return load(offset);
    }

    long load(long offset) {
        if (!isWithinReach()) {
            MemorySegment word = MemorySegment.ofArray(new long[1]);
            readThroughWorker(offset, word);
            return word.get(Layouts.I64, 0);
        }
        while (true) {
            MemorySegment words = borrow();
            try {
                return Atomics.acquireLong(words, offset);
            } catch (IllegalStateException unmapped) {
                rethrowUnlessRemapped(words, unmapped);
            }
        }
    }

    void store(long offset, long value) {
        borrow();
        try {
            memory.awaitRewritable();
        } catch (IOException e) {
            throw failure(e);
        }
        while (true) {
            MemorySegment words = borrow();
            try {
                Atomics.releaseLong(words, offset, value);
                return;
            } catch (IllegalStateException unmapped) {
                rethrowUnlessRemapped(words, unmapped);
            }
        }
    }

    private void rethrowUnlessRemapped(MemorySegment borrowed, IllegalStateException failure) {
        if (!isRemapped(borrowed)) {
            throw failure;
        }
    }

    /**
     * Fills the array with a copy of the bytes from that offset. Unlike {@link #bytes}, this method works from any host
     * that is connected to the worker. Requests that run during the copy may be only partly visible in it.
     *
     * @throws RejectedException if the bytes are not all inside the region
     */
    public void read(long offset, byte[] into) {
        if (!shape.contains(offset, into.length)) {
            reject("read", new Refusal(Status.OUT_OF_BOUNDS, shape.generation(), offset, into.length, size()));
        }
        if (!isWithinReach()) {
            readThroughWorker(offset, MemorySegment.ofArray(into));
            return;
        }
        while (true) {
            MemorySegment bytes = borrow();
            try {
                MemorySegment.copy(bytes, Layouts.I8, offset, into, 0, into.length);
                return;
            } catch (IllegalStateException unmapped) {
                rethrowUnlessRemapped(bytes, unmapped);
            }
        }
    }

    private void readThroughWorker(long offset, MemorySegment into) {
        try {
            target.backend().read(stored, offset, into);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private boolean isWithinReach() {
        if (!wasWithinReach && stored.isWithinReach()) {
            wasWithinReach = true;
        }
        return wasWithinReach;
    }

    /**
     * Opens this ring's one reader, which starts after the last record that any reader released.
     *
     * @throws RejectedException with {@link Status#WRONG_KIND} if this region is not a ring
     * @throws UnavailableException at once, if the ring already has a reader
     */
    public RingReader reader() {
        reject("reader", Refusal.checkRecord(shape, 0));
        return target.openReader(stored);
    }

    /** The futex that the worker signals after publishing the word at that offset. */
    FutexWord signalOf(long offset) {
        return target.backend().signal(stored, offset);
    }

    void reject(String what, @Nullable Refusal refusal) {
        if (refusal != null) {
            throw new RejectedException(what, refusal, _ -> name());
        }
    }

    /** Returns whether the other object is the same generation of the same target's region. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Region region && target.isSame(region.target) && shape.equals(region.shape);
    }

    @Override
    public int hashCode() {
        return shape.hashCode();
    }

    @Override
    public String toString() {
        return name();
    }
}
