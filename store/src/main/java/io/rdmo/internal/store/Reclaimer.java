package io.rdmo.internal.store;

import io.rdmo.internal.memory.Faults;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;

/**
 * Stores one named reader's releases, and raises the ring's head. Raising it takes a fence and a look at every other reader's
 * position, which costs more than reading a record. So a reader that streams does it once in a stride of releases, and
 * a timer does it for the rest of a stride, in case the reader stops there while a writer waits for the room.
 */
final class Reclaimer {
    static final int STRIDE_RELEASES = 256;

    /** A stride ends early at this fraction of the ring. */
    static final int STRIDES_IN_RING = 64;

    /** A reader streams if a whole stride took less than this, which no reader does that waits for the worker. */
    private static final long STREAM_STRIDE_NANOS = TimeUnit.MICROSECONDS.toNanos(250);

    private static final Duration STREAMING = Duration.ofMillis(8);

    /** A release has no fence, so one that just missed the end of the streaming gets this long to leave its core. */
    private static final Duration GRACE = Duration.ofMillis(1);

    private final ReaderTable table;
    private final int slot;
    private final long strideBytes;
    private final LongSupplier nanoTime;
    private final BiConsumer<Duration, Runnable> timer;

    // Only the reader's thread uses these.
    private int releases;
    private long strideStartNanos;
    private long reclaimedAt;

    /** The reader sets this flag, and the timer clears it. */
    private volatile boolean isStreaming;

    // Guarded by this object's monitor.
    private int reclaimsDue;
    private boolean isClosed;

    Reclaimer(ReaderTable table, int slot, long capacity) {
        this(table, slot, capacity, System::nanoTime, Reclaimer::runLater);
    }

    Reclaimer(ReaderTable table, int slot, long capacity, LongSupplier nanoTime, BiConsumer<Duration, Runnable> timer) {
        this.slot = slot;
        this.table = table;
        this.nanoTime = nanoTime;
        this.timer = timer;
        strideBytes = capacity / STRIDES_IN_RING;
        strideStartNanos = nanoTime.getAsLong();
    }

    /** Runs the task on the JDK's timer thread itself, since the application may keep the common pool busy. */
    private static void runLater(Duration delay, Runnable task) {
        CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
                .execute(task);
    }

    void release(long position) {
        // Stored before the flag is read. A thread that lost its core after the read could store it after the timer.
        table.setPosition(slot, position);
        boolean endsStride = ++releases % STRIDE_RELEASES == 0;
        if (!isStreaming || endsStride || position - reclaimedAt >= strideBytes) {
            table.reclaim(position);
            reclaimedAt = position;
        }
        if (endsStride) {
            timeStride();
        }
    }

    private void timeStride() {
        long now = nanoTime.getAsLong();
        if (!isStreaming && now - strideStartNanos < STREAM_STRIDE_NANOS) {
            startStreaming();
        }
        strideStartNanos = now;
    }

    private synchronized void startStreaming() {
        try {
            timer.accept(STREAMING, this::endStreaming);
        } catch (OutOfMemoryError noThread) {
            // With no timer, each release goes on reclaiming.
            return;
        }
        reclaimsDue++;
        isStreaming = true;
    }

    private synchronized void endStreaming() {
        isStreaming = false;
        timer.accept(GRACE, this::reclaimIfOpen);
    }

    private synchronized void reclaimIfOpen() {
        reclaimsDue--;
        if (!isClosed) {
            reclaim();
        }
    }

    private void reclaim() {
        try {
            table.reclaim();
            // A fault that was thrown later could end the timer thread, which the whole process shares.
            Faults.surface();
        } catch (InternalError | IllegalStateException cutShortOrUnmapped) {
            // The space has gone with the ring's memory.
        }
    }

    /** Reclaims what is left to the timer, which then leaves the ring alone. Call this while the ring is mapped. */
    synchronized void close() {
        if (!isClosed && reclaimsDue > 0) {
            reclaim();
        }
        isClosed = true;
    }
}
