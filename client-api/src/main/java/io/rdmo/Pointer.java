package io.rdmo;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.store.Waits;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/**
 * A little-endian 64-bit word that holds the offset of the next append within a slice of a data region. Get one from
 * {@link Region#pointer}. Any thread, and any endpoint of its target, may use it.
 *
 * <p>{@link #value} works from any host. The other methods that read or write the word are for the memory's owner, and throw
 * {@link UnavailableException} on another host. All throw {@link RejectedException} once the word's region is dropped.
 */
public final class Pointer {
    final Target target;
    final AppendOperands operands;
    private final Region region;
    private final Region data;

    Pointer(Region region, long offset, Region data, long base, long capacity) {
        data.reject("slice", Refusal.checkRange(data.shape, base, capacity));
        this.region = region;
        this.data = data;
        target = region.target;
        operands = new AppendOperands(region.shape.generation(), offset, data.shape.generation(), base, capacity);
    }

    /**
     * The same word, counting within the {@code capacity} bytes that start at offset {@code base} of the data region.
     *
     * @throws RejectedException if they are not all inside it
     */
    public Pointer slice(long base, long capacity) {
        return new Pointer(region, operands.pointerOffset(), data, base, capacity);
    }

    /** Loads the word with acquire order, so every byte of the slice below the result is then visible. */
    public long value() {
        return region.load(operands.pointerOffset());
    }

    /**
     * Rewrites the word. The worker honours this only while the target is paused, or after a flush has covered every
     * request that uses the pointer. Under {@code --sync} it first waits until the regions are forced to disk, so that
     * recovery from power loss never undoes it.
     *
     * @throws UnavailableException if that takes more than 10 s; the word is then unchanged
     * @throws IllegalArgumentException if the value is negative or beyond the slice's capacity
     */
    public void set(long value) {
        if (value < 0 || value > operands.capacity()) {
            throw new IllegalArgumentException(this + " cannot be " + value + ": use 0 to " + operands.capacity());
        }
        region.store(operands.pointerOffset(), value);
    }

    /**
     * Sleeps until the worker has moved the word off the value last seen, and returns its value. That is still {@code
     * seen} at the timeout, or if the thread is interrupted.
     */
    public long await(long seen, Duration timeout) {
        // Only memory on this host can be waited on.
        region.borrow();
        long offset = operands.pointerOffset();
        region.signalOf(offset).await(() -> region.load(offset) != seen, Waits.SPIN_NANOS, Waits.nanos(timeout));
        return value();
    }

    /**
     * A read-only view of the slice's bytes below the word's present value, with no copy.
     *
     * @throws IllegalStateException if the word holds a value outside the slice
     */
    public MemorySegment bytes() {
        long length = value();
        if (length < 0 || length > operands.capacity()) {
            throw new IllegalStateException(
                    this + " holds " + length + ", outside its slice of " + operands.capacity() + " bytes");
        }
        return data.bytes().asSlice(operands.base(), length).asReadOnly();
    }

    @Override
    public String toString() {
        return "the pointer at offset " + operands.pointerOffset() + " of " + region.name();
    }
}
