package io.rdmo.internal.memory;

/**
 * A ring's layout. A position counts bytes since the ring was created, and lies at {@code DATA + position % capacity}.
 *
 * <pre>
 *   0  "RDMORING", then u32 1 and 0, or with named readers u32 2 and 2       written by
 *  16  u64 capacity: the size less 256, rounded down to a multiple of 16     the ring's creator
 *  24  u64 generation                                                        the ring's creator
 *  32  u32 1 once the ring has been dropped                                  whoever drops it, or the worker
 *  36  u32 1 while its target is held                                        whoever holds or resumes the target
 *  40  u64 process id of the latest reader, if it keeps no word at 136       that reader
 *  48  u64 identity of the target whose endpoints the frames name, or 0      whoever creates or adopts the ring
 *  56  u64 in version 2, the size of the ring, without its readers' table    whoever creates the first named reader
 *  64  u64 tail: the position after the newest record                        the worker, after the records
 *  72  u64 claim: no byte at or beyond this position is being written        the worker, before the records
 *  80  u64 the boot in which the ring is written without forcing, or 0       the worker, before its first write
 *  88  u64 the inode of the file in which the ring is being written, or 0    the worker, before its first write
 *  96  u64 that file's time of birth in nanoseconds, or 0                    the worker, before its first write
 * 128  u64 head: the position up to which records are released               the reader, or any named reader
 * 136  u64 no reader has been given a position beyond this                   the reader, before it gives one
 * 144  u64 process id of the latest reader that keeps the word at 136        that reader
 * 192  u32 futex word, signalled when the tail moves or the ring is dropped
 * 256  records
 * </pre>
 *
 * A record is a u64 frame, then its payload, then zeros up to a multiple of 8. The frame's low 24 bits are the
 * payload's length, and the rest are the endpoint's id. A record never wraps: the frame {@link #SKIP} says that the
 * next record is at the start of the next lap.
 */
public final class RingLayout {
    public static final int VERSION = 8;
    public static final int CAPACITY = 16;
    public static final int GENERATION = 24;
    public static final int DROPPED = 32;
    public static final int HELD = 36;
    public static final int PLAIN_READER_PID = 40;
    public static final int TARGET = 48;
    public static final int SIZE = 56;
    public static final int TAIL = 64;
    public static final int CLAIM = 72;
    public static final int UNFORCED_BOOT = 80;
    public static final int WRITTEN_INODE = 88;
    public static final int WRITTEN_BIRTH = 96;
    public static final int HEAD = 128;
    public static final int GIVEN = 136;
    public static final int READER_PID = 144;
    public static final int SIGNAL = 192;
    public static final int DATA = 256;

    public static final int MIN_BYTES = 512;
    public static final int FRAME_BYTES = 8;
    public static final long SKIP = -1;

    /** Set in a frame whose endpoint belonged to another target. No target's own endpoint ids reach this bit. */
    public static final long ADOPTED = 1L << 63;

    /** File lock offsets: the reader locks this byte, and the writer takes a shared lock on {@link #WRITER_LOCK}. */
    public static final long READER_LOCK = 0;

    public static final long WRITER_LOCK = 2;

    /** Locked by whoever opens, creates or drops a reader. */
    public static final long TABLE_LOCK = 3;

    /** A named reader locks the byte at this offset plus the number of its slot. */
    public static final long FIRST_SLOT_LOCK = 64;

    /**
     * The low three bits of the head's word while the ring has named readers. A reader of version 1 checks the version
     * before it takes its lock, and the head afterwards, so only a head that it finds impossible is sure to stop it.
     * The mark adds less than 8 bytes to the ring's room, which admits no record, so a writer need not remove the mark.
     */
    public static final long NAMED = 5;

    private static final int LENGTH_BITS = 24;

    private RingLayout() {}

    public static long capacity(long regionSize) {
        return Math.max(0, regionSize - DATA) & -16L;
    }

    /** A record of up to half the capacity fits an empty ring wherever its tail is. */
    public static long largestPayload(long regionSize) {
        return capacity(regionSize) / 2 - FRAME_BYTES;
    }

    public static long recordBytes(long payloadBytes) {
        return FRAME_BYTES + ((payloadBytes + 7) & -8L);
    }

    public static long frame(long endpoint, int payloadBytes) {
        return endpoint << LENGTH_BITS | payloadBytes;
    }

    public static int payloadBytes(long frame) {
        return (int) frame & ((1 << LENGTH_BITS) - 1);
    }

    public static long endpoint(long frame) {
        return frame >>> LENGTH_BITS;
    }

    public static boolean isNamed(long headWord) {
        return (headWord & 7) == NAMED;
    }

    /** The position that the head's word holds. */
    public static long head(long headWord) {
        return isNamed(headWord) ? headWord - NAMED : headWord;
    }

    /** Whether a correct worker and correct readers could have left this head, or head's word, and this tail. */
    public static boolean isPossible(long headWord, long tail, long capacity) {
        long head = head(headWord);
        return head >= 0 && tail >= head && tail - head <= capacity && ((head | tail) & 7) == 0;
    }
}
