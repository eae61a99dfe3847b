package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.queue.FreshBatches;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An endpoint that the worker holds open for a remote writer. A lease passes from link to link, and only the channel
 * that took it last may use it. The lease's monitor guards all of its state.
 */
final class Lease {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    /** How far a correct writer can exceed the backlog limit, if the worker has restarted with a lower limit. */
    private static final long SLACK_BYTES = BatchFrames.MAX_HELD_BYTES + Limits.BATCH_BYTES;

    /** The channel no longer holds the lease. */
    static final class Lost extends IOException {
        Lost() {
            super("the endpoint has passed to another link");
        }
    }

    final long ticket;
    private final String process;
    private final LockedQueue writer;
    private final FreshBatches fresh;

    /** Receives the final {@link #queuedVolume}, before another writer can add to the queue. */
    private final LongConsumer onClose;

    /** Volatile only for {@link #isHeld}. */
    private volatile @Nullable ChannelState holder;

    /** When the lease may be closed, once it has no holder. */
    private Deadline expiry = Deadline.after(Duration.ZERO);

    /** The link that is writing to the queue's memory outside the monitor, so that the memory must stay as it is. */
    private @Nullable Link pinnedBy;

    private boolean closed;

    /** Whether a write has failed, so that only the queue itself knows where it ends. */
    private boolean isInDoubt;

    Lease(LockedQueue writer, FreshBatches fresh, BatchFrames.Open open, ChannelState first, LongConsumer onClose) {
        this.writer = writer;
        this.fresh = fresh;
        ticket = open.ticket();
        process = open.process();
        holder = first;
        this.onClose = onClose;
    }

    /** Returns false if the lease is closed. Throws if a late request comes from a link older than the holder's. */
    synchronized boolean passTo(ChannelState channel) throws Lost {
        if (holder != null && channel.link.isOlderThan(holder.link)) {
            throw new Lost();
        }
        awaitUnpinned();
        holder = closed ? null : channel;
        return !closed;
    }

    /** The caller must hold the lease's monitor for as long as it uses the result. */
    LockedQueue writerFor(ChannelState channel) throws Lost {
        if (!channel.equals(holder)) {
            throw new Lost();
        }
        return writer;
    }

    /** Reserves the next batch's place in the queue, which {@link #receive} fills and {@link #commit} publishes. */
    synchronized void reserve(ChannelState channel, int length) throws IOException {
        QueueWriter queue = writerFor(channel).queue();
        if (!BatchLayout.isPossibleLength(length)) {
            throw new IOException("a batch cannot be " + length + " bytes long");
        }
        if (queue.volume() - writer.counters().appliedVolume() - SLACK_BYTES
                > writer.store().target().control().backlogLimit()) {
            throw new IOException("its backlog is full");
        }
        queue.reserveSealed(length);
    }

    /** Stores part of the reserved batch, at the given offset within the batch. */
    synchronized void receive(ChannelState channel, int offset, MemorySegment source, long start, int length)
            throws Lost {
        writerFor(channel).queue().receive(offset, source, start, length);
    }

    /** The memory for that part of the reserved batch, until {@link #unpin}. Null if the part needs {@link #receive}. */
    synchronized @Nullable MemorySegment pin(ChannelState channel, int offset, int length) throws Lost {
        MemorySegment part = writerFor(channel).queue().placeOfReceived(offset, length);
        pinnedBy = part == null ? null : channel.link;
        return part;
    }

    synchronized void unpin() {
        pinnedBy = null;
        notifyAll();
    }

    /** Only a link that has been replaced or deserted can have the pin here, so it is cut short. */
    private void awaitUnpinned() {
        boolean interrupted = false;
        while (pinnedBy != null) {
            pinnedBy.cancel();
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Queues the batch, unless it has been queued before. Returns the last sequence in the queue. */
    synchronized long commit(ChannelState channel, int length, boolean ringsEngine) throws IOException {
        QueueWriter queue = writerFor(channel).queue();
        BatchCursor header = queue.checkReceived(length);
        if (header.volumeAfter() <= queue.volume()) {
            return queue.sequence();
        } else if (header.sequence() != queue.sequence() + 1 || header.volumeBefore() != queue.volume()) {
            throw new ProtocolException("a batch does not follow the last of " + writer.store());
        }
        try {
            queue.writeReceived(length, fresh);
        } catch (RuntimeException | InternalError e) {
            // Only the queue itself now knows whether it has the batch, and opening it again finds that out.
            isInDoubt = true;
            queue.abandon();
            close();
            throw new IOException("the worker cannot write its queue: " + Failures.explain(e), e);
        }
        if (ringsEngine) {
            writer.store().target().ringEngine();
        }
        return queue.sequence();
    }

    /** The queue's volume, if the channel holds the lease so that no other link can add to it; else unknown. */
    synchronized long queuedVolume(ChannelState channel) {
        return channel.equals(holder) ? queuedVolume() : BatchFrames.UNKNOWN_VOLUME;
    }

    private long queuedVolume() {
        return isInDoubt ? BatchFrames.UNKNOWN_VOLUME : writer.queue().volume();
    }

    synchronized void setTold(ChannelState channel, long sequence) throws Lost {
        writerFor(channel);
        setTold(sequence);
    }

    /** A writer cannot know of a refusal that has not happened. */
    private void setTold(long sequence) {
        Counters counters = writer.counters();
        counters.setTold(Math.max(counters.told(), Math.min(sequence, counters.appliedSequence())));
        Faults.surface();
    }

    /** Closes the lease of a writer that has finished, and that knows of every refusal up to {@code told}. */
    synchronized void release(long told) {
        try {
            if (!closed) {
                setTold(told);
            }
        } catch (UncheckedIOException | InternalError e) {
            LOG.debug("the refusals of {} stay standing: {}", writer.store(), Failures.explain(e));
        } finally {
            close();
        }
    }

    /** Detaches the channel, if it still holds the lease. The lease waits for its writer until the deadline. */
    synchronized void leave(ChannelState channel, Deadline until) {
        if (channel.equals(holder)) {
            holder = null;
            expiry = until;
            notifyAll();
            closeIfExpired();
        }
    }

    /** A writer that dropped its link and then exited looks the same as a writer that will reconnect. */
    synchronized String describeWriter() {
        String who = "(process " + process + ")";
        return holder != null
                ? who
                : who + ", which is out of reach: try again in "
                        + (TimeUnit.NANOSECONDS.toSeconds(expiry.leftNanos()) + 1) + " s, when its lease has ended";
    }

    /** Whether a channel holds the lease. It never waits for the monitor. */
    boolean isHeld() {
        return holder != null;
    }

    /** Returns whether the lease is now closed. */
    synchronized boolean closeIfExpired() {
        if (holder == null && expiry.hasPassed()) {
            close();
        }
        return closed;
    }

    /** Closes the lease if it has expired, or if its writer has died, which the link's thread may not know yet. */
    synchronized boolean closeIfDeserted() throws InterruptedIOException {
        // On a socket the writer's end comes after its last batches, so the link's thread gets a moment to reach it.
        Deadline moment = new Deadline(System.nanoTime(), Link.TICK_NANOS);
        while (holder != null && !holder.link.isPeerGone() && holder.link.canPark() && !moment.hasPassed()) {
            try {
                TimeUnit.NANOSECONDS.timedWait(this, moment.leftNanos());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("the worker is stopping");
            }
        }
        if (holder != null && holder.link.isPeerGone()) {
            close();
        }
        return closeIfExpired();
    }

    synchronized void close() {
        awaitUnpinned();
        holder = null;
        if (!closed) {
            closed = true;
            onClose.accept(queuedVolume());
            try {
                writer.close();
                Faults.surface();
            } catch (RuntimeException | InternalError e) {
                // The endpoint's lock is free anyway. Do not throw: this thread may have other leases to close.
                LOG.warn("{} was not closed cleanly: {}", writer.store(), Failures.explain(e));
            }
        }
    }
}
