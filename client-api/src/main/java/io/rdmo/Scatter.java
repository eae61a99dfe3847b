package io.rdmo;

import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The entries of one {@linkplain Requests#scatter scatter}, which are written all or not at all. Where they overlap,
 * the last wins. One thread uses it at a time. {@link #clear} it to build the next without allocating.
 *
 * <p>Each {@code put} copies its payload. It throws {@link RejectedException}, and adds nothing, if the entry lies
 * outside its region, touches the guard, or would take the scatter past 65,536 entries or 8 MiB.
 */
public final class Scatter {
    final ScatterWriter entries = new ScatterWriter();

    /** That of the entries and the guard, if there are any. */
    @Nullable
    Target target;

    /** Starts with no entries. */
    public Scatter() {}

    /** Adds an entry, and returns this. */
    public Scatter put(Region region, long offset, byte[] payload) {
        return put(region, offset, payload, 0, payload.length);
    }

    /** Adds an entry of {@code length} bytes from {@code start} in the array, and returns this. */
    public Scatter put(Region region, long offset, byte[] payload, int start, int length) {
        Objects.checkFromIndexSize(start, length, payload.length);
        int place = place(region, offset, length);
        System.arraycopy(payload, start, entries.bytes(), place, length);
        return add(region, offset, length);
    }

    /** Adds an entry of the buffer's remaining bytes, leaving its position as it is, and returns this. */
    public Scatter put(Region region, long offset, ByteBuffer payload) {
        int length = payload.remaining();
        int place = place(region, offset, length);
        payload.get(payload.position(), entries.bytes(), place, length);
        return add(region, offset, length);
    }

    /** Adds an entry, and returns this. */
    public Scatter put(Region region, long offset, MemorySegment payload) {
        int place = place(region, offset, payload.byteSize());
        MemorySegment.copy(payload, I8, 0, entries.bytes(), place, (int) payload.byteSize());
        return add(region, offset, (int) payload.byteSize());
    }

    /**
     * Has the entries written under that guard, in place of any other, and returns this.
     *
     * @throws RejectedException with {@link Status#OVERLAPS_POINTER} if an entry touches it
     */
    public Scatter guard(Guard guard) {
        Region region = guard.region;
        if (target != null) {
            target.requireSame(region.target);
        }
        region.reject("scatter", entries.checkGuard(region.shape.generation(), guard.offset));
        entries.guard(region.shape.generation(), guard.offset);
        target = region.target;
        return this;
    }

    /** Removes every entry and the guard, and returns this. */
    public Scatter clear() {
        entries.clear();
        target = null;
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
