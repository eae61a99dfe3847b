package io.rdmo.internal.request;

/** What the requests of a run have in common. It is stored once for all the requests whose operands are equal. */
public interface Operands {
    int MAX_BYTES = 32;

    /** The code of their op. */
    int op();

    int length();

    /** Stores them at that address, where the caller has made room. */
    void write(long address);
}
