package io.rdmo.internal.link;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** Keeps the bodies of the frames of one type. */
final class CollectingSink implements FrameSink {
    static final int TYPE = 5;

    final List<MemorySegment> bodies = new ArrayList<>();
    long copiedBytes;
    private MemorySegment body;
    private long filled;

    @Override
    public boolean begin(int type, long channel, int length) {
        if (type == TYPE) {
            body = Arena.ofAuto().allocate(length);
            filled = 0;
        }
        return type == TYPE;
    }

    @Override
    public void take(MemorySegment source, long offset, int length) {
        MemorySegment.copy(source, offset, body, filled, length);
        filled += length;
        copiedBytes += length;
    }

    @Override
    public MemorySegment pin(int length) {
        return body.asSlice(filled, length);
    }

    @Override
    public void unpin(int written) {
        filled += written;
    }

    @Override
    public void end() {
        bodies.add(body);
    }
}
