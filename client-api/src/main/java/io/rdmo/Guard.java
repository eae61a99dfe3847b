package io.rdmo;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.request.Refusal;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Optional;

/**
 * A 64-bit word that is odd while a {@linkplain Scatter#guard guarded scatter} is being written, and a greater even
 * number after each such scatter. Get a guard from {@link Region#guard}. Any thread may use it.
 *
 * <p>A row is whatever bytes are written under one guard. As long as every writer names that guard, {@link #read} never
 * returns a mixture of two scatters, even if the worker was killed in the middle of one.
 */
public final class Guard {
    final Region region;
    final long offset;

    Guard(Region region, long offset) {
        this.region = region;
        this.offset = offset;
    }

    /** Copies a row into an array. Returns and throws as {@link #read(Region, long, MemorySegment, Duration)} does. */
    public long read(Region table, long rowOffset, byte[] row, Duration timeout) {
        return read(table, rowOffset, MemorySegment.ofArray(row), timeout);
    }

    /**
     * Fills the segment with the table's bytes from {@code rowOffset}, as they were between two scatters. Retries while
     * a scatter is being written, and sleeps if that takes long. Reads that return the same version saw the same row,
     * so a row in several pieces can be read in several calls. Works from any host that is connected to the worker.
     *
     * @return the row's version: the guard's even value
     * @throws RejectedException if the bytes are not all inside the table, or a region has been dropped
     * @throws UnavailableException if scatters overlapped every attempt until the timeout, as when the worker died in
     *     the middle of the row and no other worker has started; the segment's contents are then undefined
     */
    public long read(Region table, long rowOffset, MemorySegment row, Duration timeout) {
        region.target.requireSame(table.target);
        table.reject("read", Refusal.checkRange(table.shape, rowOffset, row.byteSize()));
        if (!region.isWithinReach() || !table.isWithinReach()) {
            return readThroughWorker(table, rowOffset, row, timeout);
        }
        long version = tryRead(table, rowOffset, row);
        return (version & 1) == 0 ? version : awaitRead(table, rowOffset, row, timeout);
    }

    private long readThroughWorker(Region table, long rowOffset, MemorySegment row, Duration timeout) {
        if (row.isReadOnly()) {
            throw new IllegalArgumentException("a row of " + table + " cannot be read into read-only memory");
        }
        long version;
        try {
            version = region.target
                    .backend()
                    .readRow(region.stored, offset, table.stored, rowOffset, row, Waits.nanos(timeout));
        } catch (IOException e) {
            throw Region.failure(e);
        }
        if ((version & 1) != 0) {
            throw stillOdd(timeout);
        }
        return version;
    }

    /** Returns an odd number if the copy may be torn. */
    private long tryRead(Region table, long rowOffset, MemorySegment row) {
        while (true) {
            MemorySegment words = region.borrow();
            MemorySegment rows = table.borrow();
            try {
                return tryRead(words, rows, rowOffset, row);
            } catch (IllegalStateException unmapped) {
                if (!region.isRemapped(words) && !table.isRemapped(rows)) {
                    throw unmapped;
                }
            }
        }
    }

    private long tryRead(MemorySegment words, MemorySegment rows, long rowOffset, MemorySegment row) {
        long version = Atomics.acquireLong(words, offset);
        if ((version & 1) != 0) {
            return version;
        }
        MemorySegment.copy(rows, rowOffset, row, 0, row.byteSize());
        VarHandle.loadLoadFence();
        return Atomics.acquireLong(words, offset) == version ? version : 1;
    }

    private long awaitRead(Region table, long rowOffset, MemorySegment row, Duration timeout) {
        long[] version = new long[1];
        boolean whole = region.signalOf(offset)
                .await(
                        () -> {
                            version[0] = tryRead(table, rowOffset, row);
                            return (version[0] & 1) == 0;
                        },
                        Waits.SPIN_NANOS,
                        Waits.nanos(timeout));
        if (!whole) {
            throw stillOdd(timeout);
        }
        return version[0];
    }

    private UnavailableException stillOdd(Duration timeout) {
        // An interrupted thread cannot ask a remote worker.
        Optional<String> obstacle = Thread.currentThread().isInterrupted()
                ? Optional.empty()
                : StoreCall.get(region.target.backend()::obstacle);
        return new UnavailableException(
                Waits.gaveUp(timeout) + " for " + this + " to be even: " + obstacle.orElse("its row is being written"));
    }

    @Override
    public String toString() {
        return "the guard at offset " + offset + " of " + region.name();
    }
}
