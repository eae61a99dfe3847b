package io.rdmo.internal.protocol;

/**
 * The frames between a worker and a host that exposes memory to it. Over libfabric, payloads and
 * fetches use RMA, and only a socket needs the second group. There a frame's channel is an offset in the memory.
 *
 * <pre>
 * STORE    worker  pairs of u64 offset and u64 value, to store with release order; then wake whoever sleeps
 * READER   worker  a {@link ReaderCall}, if the memory is a ring
 * WAKE     worker  empty: words have been written by RMA
 * FORCE    worker  empty: force the memory to its disk
 * DONE     host    answers a STORE or a FORCE with nothing, and a READER with an {@link Answer}
 * DROPPED  worker  empty: the region is gone, and nothing more will be written
 * HELD     worker  empty: the target is held
 * RESUMED  worker  empty: the target's hold has been lifted
 * FAILED   host    answers a FORCE with the reason, as text; the link then ends
 *
 * WRITE    worker  bytes to store at the offset
 * CONFIRM  worker  empty: the host answers with DONE, as it does everything in order
 * FETCH    worker  u64 offsets of words, to load with acquire order
 * READ     worker  u64 length of a range at the offset
 * DATA     host    the values for a FETCH, or the bytes for a READ
 * </pre>
 */
public final class MemoryFrames {
    public static final int STORE = 1;
    public static final int WAKE = 2;
    public static final int FORCE = 3;
    public static final int DONE = 4;
    public static final int DROPPED = 5;
    public static final int HELD = 6;
    public static final int RESUMED = 7;
    public static final int FAILED = 8;
    public static final int WRITE = 9;
    public static final int CONFIRM = 10;
    public static final int FETCH = 11;
    public static final int READ = 12;
    public static final int DATA = 13;
    public static final int READER = 14;

    /** The longest body of a STORE, a FETCH or a DATA. */
    public static final int MAX_PART_BYTES = 32 << 10;

    public static final int PAIR_BYTES = 16;

    private MemoryFrames() {}
}
