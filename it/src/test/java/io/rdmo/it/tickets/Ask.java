package io.rdmo.it.tickets;

/** What a taker's request does. It follows from the sequence, so a new writer knows what an inherited result is for. */
enum Ask {
    /** Adds one to the counter that all takers share. */
    TICKET,
    /** Appends a word that names the request. */
    STUB,
    /** Swaps a slot from 0 to the taker's mark. All takers try for the same slots. */
    CLAIM;

    // The region of tickets has the counter, the stubs' pointer, and the stubs.
    static final long COUNTER_OFFSET = 0;
    static final long POINTER_OFFSET = 8;
    static final long STUBS_OFFSET = 16;

    static final String CLAIMS_REGION = "claims";
    private static final int CYCLE = 8;

    static Ask of(long sequence) {
        return sequence % CYCLE == 0 ? CLAIM : sequence % CYCLE == 1 ? STUB : TICKET;
    }

    static long slotOffset(long sequence) {
        return sequence / CYCLE * Long.BYTES;
    }

    static long mark(int taker) {
        return taker + 1L;
    }

    static long stub(int taker, long sequence) {
        return sequence << 8 | taker;
    }
}
