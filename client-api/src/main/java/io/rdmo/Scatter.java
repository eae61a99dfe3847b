package io.rdmo;

import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The entries of one {@linkplain Requests#scatter scatter}, which are written all or not at all. Where entries overlap,
 * the last wins. For one thread at a time. Call {@link #clear} to build the next scatter without allocating.
 *
 * <p>Each {@code put} copies its payload. A {@code put} throws {@link RejectedException}, and adds nothing, if the
 * entry lies outside its region, touches the guard, or would take the scatter past 65,536 entries or 8 MiB.
 */
public final class Scatter {
    final ScatterWriter entries = new ScatterWriter();

    /** The target of the entries and the guard, or null if there are none. */
    @Nullable
    Target target;

    @Nullable
    Guard guard;

    /** Creates a scatter with no entries and no guard. */
    public Scatter() {}

    /** Adds an entry that writes the array at that offset of the region, and returns this scatter. */
    public Scatter put(Region region, long offset, byte[] payload) {
        return put(region, offset, payload, 0, payload.length);
    }

    /** Adds an entry of {@code length} bytes from {@code start} in the array, and returns this scatter. */
    public Scatter put(Region region, long offset, byte[] payload, int start, int length) {
        Objects.checkFromIndexSize(start, length, payload.length);
        int place = place(region, offset, length);
        System.arraycopy(payload, start, entries.bytes(), place, length);
        return add(region, offset, length);
    }

    /** Adds an entry of the buffer's remaining bytes, without moving its position, and returns this scatter. */
    public Scatter put(Region region, long offset, ByteBuffer payload) {
        int length = payload.remaining();
        int place = place(region, offset, length);
        payload.get(payload.position(), entries.bytes(), place, length);
        return add(region, offset, length);
    }

    /** Adds an entry that writes the segment at that offset of the region, and returns this scatter. */
    public Scatter put(Region region, long offset, MemorySegment payload) {
        int place = place(region, offset, payload.byteSize());
        MemorySegment.copy(payload, I8, 0, entries.bytes(), place, (int) payload.byteSize());
        return add(region, offset, (int) payload.byteSize());
    }

    /**
     * Sets the guard under which the entries are written, replacing any earlier guard, and returns this scatter.
     *
     * @throws RejectedException with {@link Status#OVERLAPS_POINTER} if an entry overlaps the guard
     */
    public Scatter guard(Guard guard) {
        Region region = guard.region;
        if (target != null) {
            target.requireSame(region.target);
        }
        region.reject("scatter", entries.checkGuard(region.shape.generation(), guard.offset));
        entries.guard(region.shape.generation(), guard.offset);
        target = region.target;
        this.guard = guard;
        return this;
    }

    /** Removes every entry and the guard, and returns this scatter. */
    public Scatter clear() {
        entries.clear();
        target = null;
        guard = null;
        return this;
    }

    private int place(Region region, long offset, long length) {
        if (target != null) {
            target.requireSame(region.target);
        }
        region.reject("scatter", entries.checkRoom(length));
        region.reject("scatter", Refusal.checkRange(region.shape, offset, length));
        region.reject("scatter", entries.checkEntry(region.shape.generation(), offset, (int) length));
        return entries.place((int) length);
    }

    private Scatter add(Region region, long offset, int length) {
        entries.add(region.shape.generation(), offset, length);
        if (target == null) {
            target = region.target;
        }
        return this;
    }
}
