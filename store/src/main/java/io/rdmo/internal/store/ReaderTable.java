package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I8;
import static io.rdmo.internal.memory.RingLayout.HEAD;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A ring's named readers. The table follows the ring in the ring's file, at the next multiple of 64 KiB.
 *
 * <pre>
 *   0  "RDMONAME", u32 version, u32 zero                       written by
 *  16  u64 a bit for each slot that is in use                  whoever creates or drops a reader
 *  24  u64 a count that rises before a new reader is placed    whoever places the reader
 * 128  64 slots of 128 bytes:
 *        0  u64 position up to which records are released      the reader
 *        8  u64 no position beyond this has been given         the reader, before it gives one
 *       16  u64 process id of the latest process to attach     the reader
 *       64  the name, padded with zeros to 64 bytes            whoever creates the reader
 * </pre>
 *
 * The readers keep the ring's head at their lowest position, so the worker never sees the table. The head only rises,
 * by compare-and-set. Any process may use a table, but only the holder of {@link RingLayout#TABLE_LOCK} may add, place
 * or remove a reader.
 *
 * @param header the ring's header
 */
record ReaderTable(MemorySegment header, MemorySegment bytes) {
    static final Format FORMAT = new Format("table of named readers", "RDMONAME", 1);
    static final int SLOTS = 64;

    static final int POSITION = 0;
    static final int GIVEN = 8;
    static final int PID = 16;
    private static final int NAME = 64;
    private static final int NAME_BYTES = 64;

    private static final int IN_USE = 16;
    private static final int PLACEMENTS = 24;
    private static final int FIRST_SLOT = 128;
    private static final int SLOT_BYTES = 128;
    static final int BYTES = FIRST_SLOT + SLOTS * SLOT_BYTES;

    /** A multiple of every page size, so that the table can be mapped alone. */
    private static final long ALIGNMENT = 64 << 10;

    /** These stand for the position of a new reader until it is placed. Like a damaged position, they stop the head. */
    private static final long TO_OLDEST = 1;

    private static final long TO_TAIL = 3;

    static long offset(long ringBytes) {
        return Math.ceilDiv(ringBytes, ALIGNMENT) * ALIGNMENT;
    }

    /** Returns null if there are no bytes, or they are not a table. */
    static @Nullable ReaderTable ifSound(MemorySegment header, @Nullable MemorySegment bytes) {
        ReaderTable table = bytes == null ? null : new ReaderTable(header, bytes);
        return table != null && table.isSound() ? table : null;
    }

    private boolean isSound() {
        return bytes.asSlice(0, Format.HEADER_BYTES).mismatch(MemorySegment.ofArray(FORMAT.blank(Format.HEADER_BYTES)))
                        < 0
                && slots().allMatch(slot -> Names.isValid(name(slot)));
    }

    private long inUse() {
        return Atomics.acquireLong(bytes, IN_USE);
    }

    int size() {
        return Long.bitCount(inUse());
    }

    /** The slots that are in use. */
    IntStream slots() {
        long inUse = inUse();
        return IntStream.range(0, SLOTS).filter(slot -> (inUse >>> slot & 1) != 0);
    }

    /** The slot of the reader with that name, or -1. */
    int find(String name) {
        return slots().filter(slot -> name(slot).equals(name)).findFirst().orElse(-1);
    }

    MemorySegment slot(int slot) {
        return bytes.asSlice(offsetOf(slot), SLOT_BYTES);
    }

    private static long offsetOf(int slot) {
        return FIRST_SLOT + (long) slot * SLOT_BYTES;
    }

    String name(int slot) {
        String padded = new String(slot(slot).asSlice(NAME).toArray(I8), ISO_8859_1);
        int end = padded.indexOf(0);
        return end < 0 ? padded : padded.substring(0, end);
    }

    private long storedPosition(int slot) {
        return Atomics.acquireLong(bytes, offsetOf(slot) + POSITION);
    }

    /**
     * Where the reader goes on, or a damaged position as it is. After power loss the head may be newer than the table,
     * and then the head counts.
     */
    long positionAbove(int slot, long head) {
        long stored = storedPosition(slot);
        return stored < 0 || stored % Long.BYTES != 0 ? stored : Math.max(stored, head);
    }

    private static boolean isNew(long position) {
        return position == TO_OLDEST || position == TO_TAIL;
    }

    private long head() {
        return RingLayout.head(Atomics.acquireLong(header, HEAD));
    }

    private long tail() {
        return Atomics.acquireLong(header, RingLayout.TAIL);
    }

    /** Adds a reader to a table that has room. The reader stops the head until {@link #placeNewReaders} has run. */
    void add(String name, boolean atTail) {
        int free = Long.numberOfTrailingZeros(~inUse());
        MemorySegment slot = slot(free);
        Atomics.releaseLong(slot, POSITION, atTail ? TO_TAIL : TO_OLDEST);
        // A consumer may bring a position that it stored as the ring's only reader, or as a reader since dropped.
        Atomics.releaseLong(slot, GIVEN, Atomics.acquireLong(header, RingLayout.GIVEN));
        Atomics.releaseLong(slot, PID, 0);
        slot.asSlice(NAME).copyFrom(MemorySegment.ofArray(Arrays.copyOf(name.getBytes(ISO_8859_1), NAME_BYTES)));
        force();
        Atomics.releaseLong(bytes, IN_USE, inUse() | 1L << free);
    }

    /**
     * Gives each new reader its first position. Another reader may be about to raise the head to a position that it
     * chose before the new reader existed. That position is at most the lowest that the others have now.
     */
    void placeNewReaders() {
        slots().filter(slot -> isNew(storedPosition(slot))).forEach(slot -> {
            Atomics.incrementLong(bytes, PLACEMENTS);
            long lowest = lowest(inUse() & ~(1L << slot));
            long tail = tail();
            long start = storedPosition(slot) == TO_TAIL ? tail : lowest > tail ? head() : Math.max(lowest, head());
            Atomics.releaseLong(bytes, offsetOf(slot) + POSITION, start);
            force();
        });
    }

    void remove(int slot) {
        long given = Math.min(Atomics.acquireLong(slot(slot), GIVEN), tail());
        if (given > Atomics.acquireLong(header, RingLayout.GIVEN)) {
            Atomics.releaseLong(header, RingLayout.GIVEN, given);
        }
        Atomics.releaseLong(bytes, IN_USE, inUse() & ~(1L << slot));
        force();
    }

    /** Stores a reader's position, after its last use of the bytes below it. A {@link #reclaim} must follow. */
    void setPosition(int slot, long position) {
        Atomics.releaseLong(bytes, offsetOf(slot) + POSITION, position);
    }

    /** Raises the head to the lowest position, unless that is beyond the tail, as only a damaged position can be. */
    void reclaim() {
        reclaim(tail());
    }

    /** Reclaims likewise up to a position that the caller has just released, which spares a load of the tail. */
    void reclaim(long limit) {
        // Of two readers that release at once, at least one must see the other's position.
        VarHandle.fullFence();
        while (true) {
            long placements = Atomics.acquireLong(bytes, PLACEMENTS);
            long lowest = lowest(inUse());
            long word = Atomics.acquireLong(header, HEAD);
            if (lowest <= RingLayout.head(word) || lowest > limit) {
                return;
            }
            // Returns the bytes below the head to the worker, which acquires the head before it writes there.
            if (placements == Atomics.acquireLong(bytes, PLACEMENTS)
                    && Atomics.swapLong(header, HEAD, word, lowest | RingLayout.NAMED)) {
                return;
            }
        }
    }

    /** The lowest position in those slots, or the largest long if there are none. */
    private long lowest(long slots) {
        long lowest = Long.MAX_VALUE;
        for (long left = slots; left != 0; left &= left - 1) {
            long position = storedPosition(Long.numberOfTrailingZeros(left));
            lowest = Math.min(lowest, position % Long.BYTES == 0 ? position : 0);
        }
        return lowest;
    }

    /** Moves each reader that is beyond the tail back to the tail. No reader may be reading. */
    void limitToTail() {
        slots().mapToObj(this::slot).forEach(slot -> {
            for (int word : new int[] {POSITION, GIVEN}) {
                long position = Atomics.acquireLong(slot, word);
                if (position > tail() && !isNew(position)) {
                    Atomics.releaseLong(slot, word, tail());
                }
            }
        });
        force();
    }

    private void force() {
        if (bytes.isMapped()) {
            bytes.force();
        }
    }
}
