package io.rdmo.internal.history;

import java.lang.foreign.MemorySegment;

/** A listener that cares only which bytes are written, and not about their values. */
abstract class WriteObserver implements WalkListener {
    abstract void touched(int generation, long offset, int length);

    @Override
    public final void wrote(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        touched(generation, offset, length);
    }

    @Override
    public final void stored(int generation, long offset, long value) {
        touched(generation, offset, Long.BYTES);
    }
}
