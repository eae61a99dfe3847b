package io.rdmo;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/**
 * A little-endian 64-bit word that holds the offset of the next append within a slice of a data region. Get a pointer
 * from {@link Region#pointer}. Any thread, and any endpoint of its target, may use it.
 *
 * <p>{@link #value} and {@link #await} work from any host. The other methods that access the word are for the memory's
 * owner, and throw {@link UnavailableException} on another host. All throw {@link RejectedException} once the word's
 * region is dropped.
 */
public final class Pointer {
    final Target target;
    final AppendOperands operands;
    private final Region region;
    private final Region data;

    Pointer(Region region, long offset, Region data, long base, long capacity) {
        this.region = region;
        this.data = data;
        target = region.target;
        operands = new AppendOperands(region.shape.generation(), offset, data.shape.generation(), base, capacity);
    }

    /**
     * Returns a pointer with the same word, whose slice is {@code capacity} bytes of the data region from {@code base}.
     * The slice stays the same if the region grows.
     *
     * @throws RejectedException if the slice is not wholly inside the data region
     */
    public Pointer slice(long base, long capacity) {
        data.reject("slice", Refusal.checkRange(data.shape, base, capacity));
        return new Pointer(region, operands.pointerOffset(), data, base, capacity);
    }

    private long capacity() {
        return operands.capacity() == AppendOperands.WHOLE_REGION ? data.size() : operands.capacity();
    }

    /** Returns the word, loaded with acquire order, so every byte of the slice below that value is then visible. */
    public long value() {
        return region.load(operands.pointerOffset());
    }

    /**
     * Overwrites the word. The worker honours the new value only if it is set while the target is paused, or after a
     * flush has covered every request that uses the pointer. Under {@code --sync}, this method first waits until the
     * regions are forced to disk, so that recovery from power loss never undoes the write.
     *
     * @throws UnavailableException if the wait for the disk takes more than 10 s; the word is then unchanged
     * @throws IllegalArgumentException if the value is negative or beyond the slice's capacity
     */
    public void set(long value) {
        if (value < 0 || value > capacity()) {
            throw new IllegalArgumentException(this + " cannot be " + value + ": use 0 to " + capacity());
        }
        region.store(operands.pointerOffset(), value);
    }

    /**
     * Sleeps until the word differs from {@code seen}, the value that the caller last saw, and returns the word's
     * value. At the timeout, or if the thread is interrupted, the result is still {@code seen}.
     *
     * @throws UnavailableException if the word is on another host, and the worker is out of reach at the timeout
     */
    public long await(long seen, Duration timeout) {
        long offset = operands.pointerOffset();
        if (!region.isWithinReach()) {
            try {
                return target.backend().awaitWord(region.stored, offset, seen, Waits.nanos(timeout));
            } catch (IOException e) {
                throw Region.failure(e);
            }
        }
        region.signalOf(offset).await(() -> region.load(offset) != seen, Waits.SPIN_NANOS, Waits.nanos(timeout));
        return value();
    }

    /**
     * Returns a read-only view of the slice's bytes below the word's present value, with no copy.
     *
     * @throws IllegalStateException if the word holds a value outside the slice
     */
    public MemorySegment bytes() {
        long length = value();
        if (length < 0 || length > capacity()) {
            throw new IllegalStateException(
                    this + " holds " + length + ", outside its slice of " + capacity() + " bytes");
        }
        return data.bytes().asSlice(operands.base(), length).asReadOnly();
    }

    @Override
    public String toString() {
        return "the pointer at offset " + operands.pointerOffset() + " of " + region.name();
    }
}
