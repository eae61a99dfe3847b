package io.rdmo;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.ops.RegionOperand;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.RegionMemory;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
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

    /**
     * The shape at some recent size. Any thread may replace it, with no ordering: a thread that sees an older size
     * only has to look again before it rejects a range.
     */
    RegionShape shape;

    final RegionOperand pushes;
    final RegionOperand adds;
    final StoredRegion stored;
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

    /**
     * Returns the region's size in bytes, which rises when any process {@linkplain Target#grow grows} the region. This
     * method never asks a remote worker: through a connection, it learns of another process's grow when the same {@link
     * Target} looks the region up, or when a call names bytes beyond the known size.
     */
    public long size() {
        return latestShape(0).size();
    }

    /** @param wanted the size that the caller needs, for which it is worth asking a remote worker */
    private RegionShape latestShape(long wanted) {
        RegionShape known = shape;
        long size = memory.size(wanted);
        if (size > known.size()) {
            known = known.withSize(size);
            shape = known;
        }
        return known;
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
     * the last bytes, and holds their disk space. After a grow it is still live, but keeps its size. To
     * detect a drop or a grow, call this method again (a few loads). Write to a pointer only as {@link Pointer#set} allows. Under {@code --sync}, pause before a write that must survive power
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

    static RdmoException failure(IOException cause) {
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
     * <p>If {@code data} {@linkplain Target#grow grows}, the pointer's slice grows with it, even for appends that are
     * already queued.
     *
     * @throws RejectedException if the word is outside this region, or its offset is not a multiple of 8
     * @throws IllegalArgumentException if {@code data} belongs to another target
     */
    public Pointer pointer(long offset, Region data) {
        target.requireSame(data.target);
        requireWord("pointer", offset);
        data.reject("slice", Refusal.checkRange(data.shape, 0, data.shape.size()));
        return new Pointer(this, offset, data, 0, AppendOperands.WHOLE_REGION);
    }

    /**
     * Returns the word at that offset as a guard, under which rows can be written and read whole.
     *
     * @throws RejectedException if the word is outside this region, or its offset is not a multiple of 8
     */
    public Guard guard(long offset) {
        requireWord("guard", offset);
        return new Guard(this, offset);
    }

    /**
     * Loads the word at that offset atomically, with acquire order, as for a counter that {@link Requests#add} updates.
     * Works from any host that is connected to the worker.
     *
     * @throws RejectedException if the word is outside this region, or its offset is not a multiple of 8
     */
    public long counter(long offset) {
        requireWord("counter", offset);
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
        read(offset, into, 0, into.length);
    }

    /**
     * Copies {@code length} bytes into the array from {@code start}, as {@link #read(long, byte[])} fills an array.
     *
     * @throws IndexOutOfBoundsException if that part is not inside the array
     */
    public void read(long offset, byte[] into, int start, int length) {
        Objects.checkFromIndexSize(start, length, into.length);
        read(offset, MemorySegment.ofArray(into).asSlice(start, length));
    }

    /**
     * Fills the buffer's remaining bytes, as {@link #read(long, byte[])} fills an array, and then moves the buffer's
     * position to its limit, as a channel's read does. If the call throws, the position stays.
     *
     * @throws IllegalArgumentException if the buffer is read-only
     */
    public void read(long offset, ByteBuffer into) {
        read(offset, MemorySegment.ofBuffer(into));
        into.position(into.limit());
    }

    /**
     * Fills the segment, as {@link #read(long, byte[])} fills an array.
     *
     * @throws IllegalArgumentException if the segment is read-only
     */
    public void read(long offset, MemorySegment into) {
        long length = into.byteSize();
        if (into.isReadOnly()) {
            throw new IllegalArgumentException("region " + name() + " cannot be read into read-only memory");
        } else if (!shape.contains(offset, length)) {
            reject("read", new Refusal(Status.OUT_OF_BOUNDS, shape.generation(), offset, length, shape.size()));
        }
        if (!isWithinReach()) {
            readThroughWorker(offset, into);
            return;
        }
        while (true) {
            MemorySegment bytes = borrow();
            try {
                MemorySegment.copy(bytes, offset, into, 0, length);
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

    boolean isWithinReach() {
        if (!wasWithinReach && stored.isWithinReach()) {
            wasWithinReach = true;
        }
        return wasWithinReach;
    }

    /**
     * Opens this ring's one reader, which starts after the last record that any reader released. Works from any host
     * that is connected to the worker.
     *
     * @throws RejectedException with {@link Status#WRONG_KIND} if this region is not a ring
     * @throws IllegalArgumentException if the ring has named readers
     * @throws UnavailableException at once, if the ring already has a reader
     */
    public RingReader reader() {
        return target.openReader(ring(), null);
    }

    /**
     * Opens a named reader of this ring, which starts after the last record that it released.
     *
     * @throws RejectedException with {@link Status#WRONG_KIND} if this region is not a ring
     * @throws IllegalArgumentException if the ring has no such reader
     * @throws UnavailableException at once, if the reader is open already, in any process
     */
    public RingReader reader(String name) {
        return target.openReader(ring(), Names.check("reader", name));
    }

    /**
     * Creates a named reader that starts at the oldest record held. The ring then keeps each record until every named
     * reader has released it, and refuses {@link #reader()}. A ring has up to 64 named readers. Works from any host
     * that is connected to the worker.
     *
     * @param name 1 to 64 characters from {@code A-Z a-z 0-9 . _ -}
     * @return false if the reader exists, in which case it keeps its position
     * @throws RejectedException with {@link Status#WRONG_KIND} if this region is not a ring
     * @throws IllegalArgumentException if the name is invalid, or the ring already has 64 named readers
     * @throws UnavailableException if a reader with no name has the ring open
     */
    public boolean createReader(String name) {
        return StoreCall.get(() -> target.backend().createReader(ring(), name, false));
    }

    /**
     * Like {@link #createReader}, but the reader sees only records that arrive from now on. The records already held
     * are released unless another named reader needs them.
     */
    public boolean createReaderAtTail(String name) {
        return StoreCall.get(() -> target.backend().createReader(ring(), name, true));
    }

    /**
     * Returns this ring's named readers, sorted by name.
     *
     * @throws RejectedException with {@link Status#WRONG_KIND} if this region is not a ring
     */
    public List<NamedReader> readers() {
        return StoreCall.get(() -> target.backend().readers(ring())).stream()
                .map(reader ->
                        new NamedReader(reader.name(), reader.position(), reader.lagBytes(), reader.isAttached()))
                .toList();
    }

    /**
     * Drops a named reader, and releases the records that only it needed. The last reader's records stay in the ring,
     * for {@link #reader()} or a new named reader.
     *
     * @return false if there is no such reader
     * @throws RejectedException with {@link Status#WRONG_KIND} if this region is not a ring
     * @throws UnavailableException if the reader is open, in any process
     */
    public boolean dropReader(String name) {
        return StoreCall.get(() -> target.backend().dropReader(ring(), name));
    }

    private StoredRegion ring() {
        reject("reader", Refusal.checkRecord(stored.shape(), 0));
        return stored;
    }

    /** The futex that the worker signals after publishing the word at that offset. */
    FutexWord signalOf(long offset) {
        return target.backend().signal(stored, offset);
    }

    /** Throws unless the offset names an aligned word of this plain region, at the region's latest size. */
    void requireWord(String what, long offset) {
        RegionShape known = shape;
        Refusal refusal =
                Refusal.checkWord(known.contains(offset, Long.BYTES) ? known : shapeFor(offset, Long.BYTES), offset);
        if (refusal != null) {
            throw new RejectedException(what, refusal, _ -> name());
        }
    }

    /** Throws for a refusal, unless it is for a range that the region has grown to hold. */
    void reject(String what, @Nullable Refusal refusal) {
        if (refusal == null) {
            return;
        } else if (refusal.status() == Status.OUT_OF_BOUNDS) {
            RegionShape now = shapeFor(refusal.offset(), refusal.length());
            if (now.contains(refusal.offset(), refusal.length())) {
                return;
            }
            refusal =
                    new Refusal(Status.OUT_OF_BOUNDS, now.generation(), refusal.offset(), refusal.length(), now.size());
        }
        throw new RejectedException(what, refusal, _ -> name());
    }

    private RegionShape shapeFor(long offset, long length) {
        return latestShape(isRing() || offset < 0 || length < 0 ? 0 : offset + length);
    }

    /** Returns whether the other object is the same generation of the same target's region, at whatever size. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Region region && target.isSame(region.target) && generation() == region.generation();
    }

    @Override
    public int hashCode() {
        return shape.generation();
    }

    @Override
    public String toString() {
        return name();
    }
}
