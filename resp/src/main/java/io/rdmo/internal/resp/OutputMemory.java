package io.rdmo.internal.resp;

import java.util.concurrent.atomic.AtomicLong;

/** The memory of all connections' answers, from when a large answer is begun until it has been sent. Thread-safe. */
final class OutputMemory {
    private final AtomicLong bytes = new AtomicLong();

    /** Only the last answer to be begun may pass the limit. */
    boolean tryTake(long more) {
        boolean hasRoom = bytes.getAndAdd(more) < Limits.ALL_UNREAD_BYTES;
        if (!hasRoom) {
            release(more);
        }
        return hasRoom;
    }

    void take(long more) {
        bytes.addAndGet(more);
    }

    void release(long fewer) {
        take(-fewer);
    }

    boolean isFull() {
        return bytes.get() >= Limits.ALL_UNREAD_BYTES;
    }
}
