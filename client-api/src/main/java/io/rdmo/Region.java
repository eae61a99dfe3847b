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
 * <p>Once the region or its target has been dropped, each read of it, here or through a {@link Pointer} or {@link Guard},
 * throws {@link RejectedException}: with {@link Status#STALE_REGION} if another region has its name, and otherwise with
 * {@link Status#UNKNOWN_REGION}.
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

    /** {@return its name} */
    public String name() {
        return stored.name();
    }

    /** {@return its size in bytes} */
    public long size() {
        return shape.size();
    }

    /** {@return a number that no other region of this target has had, or will have} */
    public long generation() {
        return shape.generation();
    }

    /** {@return whether it is a ring, which takes pushes and no other op} */
    public boolean isRing() {
        return stored.isRing();
    }

    /**
     * The file that holds its bytes and nothing else, on the host that has them, where any program may map it. Only a
     * segment that a process {@linkplain Target#expose(String, MemorySegment) exposes} has none. After power loss under
     * {@code --sync}, a file that its maker did not choose is whole only once a worker has started.
     */
    public Optional<Path> path() {
        return Optional.of(stored.file()).filter(file -> !file.equals(StoredRegion.NO_FILE));
    }

    /**
     * The live memory, with no copy. The segment stays valid while it is reachable, so after a drop it goes on showing
     * the last bytes, and keeps their disk. Call this again to learn of a drop: that costs a few loads. Write to a pointer
     * only as {@link Pointer#set} allows. Under {@code --sync}, pause before a write that must outlive power loss.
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

    /** The live memory, for an access whose {@link IllegalStateException} goes to {@link #isRemapped}. */
    MemorySegment borrow() {
        try {
            return memory.borrow();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Whether an access failed because another thread replaced that mapping, and may be tried again. */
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
     * Takes the word at that offset of this region as a pointer into all of {@code data}. Keep the result: appends in a
     * row through the same object are stored and applied as one. Many pointers are fastest in a region apart from
     * their data.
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
     * Takes the word at that offset as the guard of some row.
     *
     * @throws RejectedException as {@link #pointer} does
     */
    public Guard guard(long offset) {
        reject("guard", Refusal.checkWord(shape, offset));
        return new Guard(this, offset);
    }

    /**
     * Loads the word at that offset, such as one that {@link Requests#add} counts in, whole and with acquire order. It works
     * wherever {@link #read} does.
     *
     * @throws RejectedException as {@link #pointer} does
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
     * Fills the array with a copy of the bytes from that offset. Unlike {@link #bytes}, it works from any host that is
     * connected to the worker. Requests that run meanwhile may show in part.
     *
     * @throws RejectedException if they are not all inside the region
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
     * Becomes this ring's one reader, which starts after the last record that any reader released.
     *
     * @throws RejectedException with {@link Status#WRONG_KIND} if this is not a ring
     * @throws UnavailableException at once, if it has a reader
     */
    public RingReader reader() {
        reject("reader", Refusal.checkRecord(shape, 0));
        return target.openReader(stored);
    }

    /** The signal that the worker rings when it has published that word. */
    FutexWord signalOf(long offset) {
        return target.backend().signal(stored, offset);
    }

    void reject(String what, @Nullable Refusal refusal) {
        if (refusal != null) {
            throw new RejectedException(what, refusal, _ -> name());
        }
    }

    /** Whether that is the same generation of the same target's region. */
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
