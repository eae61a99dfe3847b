package io.rdmo.internal.request;

import java.lang.foreign.MemorySegment;

/** What the requests of a run have in common. It is stored once, and they are told alike by its identity. */
public interface Operands {
    int MAX_BYTES = 32;

    /** The code of their op. */
    int op();

    int length();

    void write(MemorySegment bytes, long offset);
}
