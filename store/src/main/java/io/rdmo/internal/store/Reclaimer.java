package io.rdmo.internal.store;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * Stores one named reader's releases, and raises the ring's head. Raising it takes a fence and a look at every other reader's
 * position, which costs more than reading a record. So a reader that streams does it once in a stride of releases, and
 * a timer does it for the rest of a stride, in case the reader stops there while a writer waits for the room.
 */
final class Reclaimer {
    private static final int STRIDE_RELEASES = 256;

    /** A stride ends early at this fraction of the ring. */
    private static final int STRIDES_IN_RING = 64;

    /** A reader streams if a whole stride took less than this, which no reader does that waits for the worker. */
    private static final long STREAM_STRIDE_NANOS = TimeUnit.MICROSECONDS.toNanos(250);

    private static final Executor AFTER_STREAMING =
            CompletableFuture.delayedExecutor(8, TimeUnit.MILLISECONDS, Runnable::run);

    /** A release has no fence, so one that just missed the end of the streaming gets this long to leave its core. */
    private static final Executor AFTER_GRACE =
            CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, Runnable::run);

    private final ReaderTable table;
    private final int slot;
    private final long strideBytes;

    // Only the reader's thread uses these.
    private int releases;
    private long strideStartNanos = System.nanoTime();
    private long reclaimedAt;

    /** The reader sets this flag, and the timer clears it. */
    private volatile boolean isStreaming;

    private boolean isClosed;

    Reclaimer(ReaderTable table, int slot, long capacity) {
        this.slot = slot;
        this.table = table;
        strideBytes = capacity / STRIDES_IN_RING;
    }

    void release(long position) {
        boolean endsStride = ++releases % STRIDE_RELEASES == 0;
        if (!isStreaming || endsStride || position - reclaimedAt >= strideBytes) {
            table.release(slot, position);
            reclaimedAt = position;
        } else {
            table.setPosition(slot, position);
        }
        if (endsStride) {
            timeStride();
        }
    }

    private void timeStride() {
        long now = System.nanoTime();
        if (!isStreaming && now - strideStartNanos < STREAM_STRIDE_NANOS) {
            isStreaming = true;
            var _ = CompletableFuture.runAsync(() -> isStreaming = false, AFTER_STREAMING)
                    .thenRunAsync(this::reclaimIfOpen, AFTER_GRACE);
        }
        strideStartNanos = now;
    }

    private synchronized void reclaimIfOpen() {
        if (!isClosed) {
            table.reclaim();
        }
    }

    /** Call this while the ring is still mapped. */
    synchronized void close() {
        try {
            reclaimIfOpen();
        } finally {
            isClosed = true;
        }
    }
}
