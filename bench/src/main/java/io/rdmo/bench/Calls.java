package io.rdmo.bench;

/** How an initiator hands over its records. */
enum Calls {
    /** A call for each. */
    SINGLE,

    /** In batches of {@link #BATCH_BYTES}. */
    BATCHED,

    /** In batches of {@link #AWAITED_RECORDS}, each with a flush whose answer the next batch waits for. */
    AWAITED;

    static final int BATCH_BYTES = 128 << 10;
    static final int AWAITED_RECORDS = 256;

    int recordsAtATime(int recordBytes) {
        return this == AWAITED ? AWAITED_RECORDS : Math.max(1, BATCH_BYTES / recordBytes);
    }
}
