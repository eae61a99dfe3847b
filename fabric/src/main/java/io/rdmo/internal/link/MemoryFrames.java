package io.rdmo.internal.link;

/**
 * The frames between a worker and a host that exposes memory to it. Payloads and fetches use RMA, and need no frames.
 *
 * <pre>
 * STORE    worker  pairs of u64 offset and u64 value, to store with release order; then wake whoever sleeps
 * WAKE     worker  empty: words have been written by RMA
 * FORCE    worker  empty: force the memory to its disk
 * DONE     host    empty: answers a STORE or a FORCE
 * DROPPED  worker  empty: the region is gone, and nothing more will be written
 * HELD     worker  empty: the target is held
 * RESUMED  worker  empty: the target's hold has been lifted
 * FAILED   host    answers a FORCE with the reason, as text; the link then ends
 * </pre>
 */
final class MemoryFrames {
    static final int STORE = 1;
    static final int WAKE = 2;
    static final int FORCE = 3;
    static final int DONE = 4;
    static final int DROPPED = 5;
    static final int HELD = 6;
    static final int RESUMED = 7;
    static final int FAILED = 8;

    static final int PAIR_BYTES = 16;

    private MemoryFrames() {}
}
