package io.rdmo.internal.link;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Lends buffers for TLS records, so that a connection holds one only while bytes are in it. A large buffer lets one
 * system call move many records. Once all the large buffers are lent, a connection gets room for a single record.
 */
final class RecordBuffers {
    /** More than the largest record that the JDK sends or accepts. */
    static final int RECORD_BYTES = 17 << 10;

    static final int LARGE_BYTES = 16 * RECORD_BYTES;
    private static final int MAX_LARGE = 64;

    /** The most recently used comes first, as it is the likeliest to be in the processor's cache. */
    private static final Deque<ByteBuffer> FREE = new ArrayDeque<>();

    private static int allocated;

    private RecordBuffers() {}

    /** Returns a buffer with no remaining bytes, at position 0. */
    static synchronized ByteBuffer take() {
        if (!FREE.isEmpty()) {
            return FREE.pop().limit(0);
        } else if (allocated == MAX_LARGE) {
            return ByteBuffer.allocate(RECORD_BYTES).limit(0);
        }
        ByteBuffer large = ByteBuffer.allocateDirect(LARGE_BYTES);
        allocated++;
        return large.limit(0);
    }

    static synchronized void giveBack(ByteBuffer buffer) {
        if (buffer.capacity() == LARGE_BYTES) {
            FREE.push(buffer);
        }
    }
}
