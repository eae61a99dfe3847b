package io.rdmo.internal.remote;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** One batch on its way to the queue, and the channel's state before it, in case it must be retracted. */
final class BatchReceipt implements BatchSink.Receipt {
    /** Extra wait for a sent batch after an interrupt or a shorter timeout, since giving up leaves it in doubt. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Uplink uplink;
    private final Channel channel;
    private final OutcomeText outcome;
    private final BooleanSupplier isDecided = this::isDecided;
    private boolean isAwaited;
    private long writtenAt;
    private long volumeBefore;
    private long volumeAfter;
    private long sequenceBefore;
    private long checkpointBefore;
    private long keptVolumeBefore;
    private int shutsBefore;

    /** Set before a later batch can take this batch's volume. */
    private volatile boolean isRetracted;

    BatchReceipt(Uplink uplink, Channel channel, OutcomeText outcome) {
        this.uplink = uplink;
        this.channel = channel;
        this.outcome = outcome;
    }

    void begin(int length, boolean mustBeAwaited) {
        isAwaited = mustBeAwaited;
        writtenAt = isAwaited ? System.nanoTime() : 0;
        volumeBefore = channel.volume;
        volumeAfter = volumeBefore + length;
        sequenceBefore = channel.sequence;
        checkpointBefore = channel.checkpoint;
        keptVolumeBefore = channel.keptVolume;
        shutsBefore = channel.shuts;
    }

    @Override
    public boolean isAwaited() {
        return isAwaited;
    }

    @Override
    public long checkpointBefore() {
        return checkpointBefore;
    }

    @Override
    public boolean isQueued() {
        return channel.queuedVolume >= volumeAfter && !isRetracted;
    }

    private boolean isInDoubt() {
        return channel.hasSentBeyond(volumeBefore) || channel.hasLostQueued;
    }

    /** Whether the worker has queued the batch or turned it away, or another caller has retracted it. */
    private boolean isDecided() {
        return isQueued() || isRetracted || channel.hasEnded || (channel.shuts != shutsBefore && !isInDoubt());
    }

    @Override
    public long await(Duration timeout, long spentNanos) {
        long left = Math.max(0, Waits.nanos(timeout) - spentNanos - (System.nanoTime() - writtenAt));
        if (!uplink.await(isDecided, left) && (isInDoubt() || uplink.isConnected())) {
            boolean interrupted = Thread.interrupted();
            uplink.await(isDecided, GRACE_NANOS - (interrupted ? 0 : left));
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        return System.nanoTime() - writtenAt;
    }

    @Override
    public void requireQueued(Duration timeout) throws IOException {
        if (isQueued()) {
            return;
        }
        synchronized (channel) {
            if (isQueued()) {
                return;
            }
            String why = isDecided()
                    ? channel.trouble
                    : Waits.gaveUp(timeout) + " for the worker to queue a batch of " + outcome.open() + ": "
                            + outcome.whySilent();
            if (isInDoubt()) {
                throw new UnknownOutcome(why + outcome.unqueued(), null);
            }
            channel.retractTo(volumeBefore);
            channel.sequence = sequenceBefore;
            channel.checkpoint = checkpointBefore;
            channel.keptVolume = keptVolumeBefore;
            throw channel.hasEnded ? outcome.endedForGood() : new IOException(why);
        }
    }

    @Override
    public void markRetracted() {
        isRetracted = true;
        uplink.drive();
    }
}
