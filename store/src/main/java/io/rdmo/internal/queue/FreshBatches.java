package io.rdmo.internal.queue;

import static io.rdmo.internal.memory.Layouts.I64;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongSupplier;

/**
 * The batches that this process has just received from links, and has checked where they lie in their queues. A reader
 * in the same process may skip the checksum of such a batch, once. A batch that has waited is checked again, and so is
 * one whose note a later batch has replaced. Thread-safe.
 */
public final class FreshBatches {
    /** A few time slices, so an engine that keeps up finds its batches fresh even if it shares a core. */
    static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** The checksum of a shorter batch costs less than a note. */
    static final int LEAST_BYTES = 4096;

    private static final int SLOTS = 4096;
    private static final long EMPTY = 0;

    private final AtomicLongArray fingerprints = new AtomicLongArray(SLOTS);
    private final AtomicLongArray times = new AtomicLongArray(SLOTS);
    private final LongSupplier clock;

    /** @param clock nanoseconds, as from {@link System#nanoTime} */
    public FreshBatches(LongSupplier clock) {
        this.clock = clock;
    }

    /** Notes a batch that has passed its checksum. Call it before storing the batch's commit word. */
    void add(int salt, long commit, MemorySegment file, int start, int end) {
        if (end - start >= LEAST_BYTES) {
            int slot = Math.floorMod(salt, SLOTS);
            // Emptied first, so that no reader takes an older batch with this batch's time.
            fingerprints.set(slot, EMPTY);
            times.set(slot, clock.getAsLong());
            fingerprints.set(slot, fingerprint(salt, commit, file, start, end));
        }
    }

    /** Removes the batch's note, and returns whether there was a fresh one. */
    boolean take(int salt, long commit, MemorySegment file, int start, int end) {
        int slot = Math.floorMod(salt, SLOTS);
        long noted = end - start >= LEAST_BYTES ? fingerprints.get(slot) : EMPTY;
        return noted != EMPTY
                && noted == fingerprint(salt, commit, file, start, end)
                && clock.getAsLong() - times.get(slot) < FRESH_NANOS
                && fingerprints.compareAndSet(slot, noted, EMPTY);
    }

    /** Covers the batch's place, commit word, length and last bytes, so it changes if the file is cut or replaced. */
    private static long fingerprint(int salt, long commit, MemorySegment file, int start, int end) {
        return mix(mix(mix(commit) + ((long) salt << Integer.SIZE) + (end - start))
                + file.get(I64, (long) end - Long.BYTES));
    }

    private static long mix(long value) {
        return Long.rotateLeft(value * 0x9E37_79B9_7F4A_7C15L, 29);
    }
}
