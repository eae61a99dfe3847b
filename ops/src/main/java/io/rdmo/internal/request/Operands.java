package io.rdmo.internal.request;

/** What the requests of a run have in common. Consecutive requests with equal operands store them only once. */
public interface Operands {
    int MAX_BYTES = 32;

    /** The code of the requests' op. */
    int op();

    int length();

    /** Stores the operands at an address where the caller has made room. */
    void write(long address);
}
