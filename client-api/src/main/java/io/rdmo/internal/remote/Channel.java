package io.rdmo.internal.remote;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One endpoint's side of {@link BatchFrames}. The channel holds each batch until the worker has queued it. On each
 * reopening, the worker says how far its queue goes, and the channel sends the rest. An ended channel stays until the
 * worker has released the endpoint, over however many links.
 *
 * <p>The writer and the link's owner share a channel under its monitor, which neither holds while it waits. The
 * volatile fields are for the conditions that waiting threads test.
 */
final class Channel {
    private static final Duration RETRY = Duration.ofSeconds(1);

    enum State {
        /** The worker does not know the channel, on this link. */
        UNKNOWN,
        OPENING,
        OPEN,
        /** The channel has ended, and has asked the worker to release the endpoint. */
        CLOSING,
        GONE
    }

    /** A batch whose memory the link may read until the worker has queued that volume. */
    private record LentBatch(long volume, Link.Lent memory) {}

    private final Channels channels;
    private final HeldBatches held = new HeldBatches();
    private final Queue<LentBatch> lent = new ArrayDeque<>();
    private final BatchCursor header = new BatchCursor();
    private BatchFrames.Open open;

    /** The payload of the newest batch, if it is still in the memory of a caller, who waits until it is queued. */
    private BatchSink.@Nullable Loan loan;

    private long toldSent;
    private volatile Deadline retry = Deadline.after(Duration.ZERO);
    private volatile State state = State.UNKNOWN;

    /** No batch beyond this volume can be in the worker's queue, or get there unless the batch is sent again. */
    private volatile long sentVolume;

    final Ledger ledger = new Ledger();
    final ChannelResults results = new ChannelResults();

    /** Whether the channel has stopped taking and sending batches. */
    volatile boolean hasEnded;

    /** Whether the worker's queue has lost batches that the worker had confirmed. */
    boolean hasLostQueued;

    /** How many SHUT frames the worker has sent. */
    volatile int shuts;

    long number;

    /** Guarded by the monitor of {@link Channels}. */
    boolean hasTurn;

    /** Why the worker last shut the channel, or why the channel has ended. */
    volatile @Nullable String trouble;

    /** The batches up to this volume hold the caller's data. Any later batch is a flush, which changes nothing. */
    volatile long keptVolume;

    long id;
    long checkpoint;
    long told;
    long queuedSequence;
    volatile long sequence;
    volatile long volume;
    volatile long queuedVolume;
    volatile long appliedSequence;
    volatile long appliedVolume;
    volatile long backlogLimit;

    Channel(Channels channels, BatchFrames.Open open) {
        this.channels = channels;
        this.open = open;
    }

    /** Whether the worker has ever opened the endpoint for this channel. */
    boolean wasOpened() {
        return open.returning();
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    boolean isGone() {
        return state == State.GONE;
    }

    boolean isAllQueued() {
        return queuedVolume >= keptVolume;
    }

    /** Whether a batch beyond that volume may be in the worker's queue, or on its way there. */
    boolean hasSentBeyond(long volumeBefore) {
        return sentVolume > volumeBefore;
    }

    /** Whether the current link may still read a batch's memory. */
    synchronized boolean isLending() {
        return !lent.isEmpty();
    }

    /** Forgets the batches beyond that volume, none of which is in doubt. The caller holds the monitor. */
    void retractTo(long earlierVolume) {
        volume = earlierVolume;
        loan = null;
        if (!hasEnded && !held.isEmpty()) {
            held.keepWhile(batch -> read(batch).volumeAfter() <= earlierVolume);
            countIfEmpty();
        }
    }

    private void countIfEmpty() {
        if (held.isEmpty()) {
            channels.holdsNoMore();
        }
    }

    /** Adds a batch, and returns its offset in {@link #heldBytes}. The caller fills it before it leaves the monitor. */
    int hold(int type, int length) {
        boolean isFirst = held.isEmpty();
        int batch = held.add(type, length);
        channels.holdsMore(this, isFirst);
        return batch;
    }

    MemorySegment heldBytes() {
        return held.bytes();
    }

    /** Notes that the newest batch is held without this payload. The caller holds the monitor. */
    void borrow(BatchSink.Loan payload) {
        loan = payload;
    }

    /** Returns whether there was a frame to send. */
    synchronized boolean sendOne(Link link) {
        if (state == State.CLOSING || state == State.GONE) {
            return false;
        } else if (hasEnded) {
            if (state == State.UNKNOWN) {
                channels.renumber(this);
            } else if (state == State.OPEN) {
                results.send(link, number, sequence);
            }
            link.send(BatchFrames.CLOSE, number, open.addTo(new Message().put(told)));
            state = State.CLOSING;
        } else if (state == State.UNKNOWN && isDueToRetry()) {
            channels.renumber(this);
            link.send(BatchFrames.OPEN, number, open.addTo(new Message()));
            state = State.OPENING;
        } else if (state != State.OPEN) {
            return false;
        } else if (held.hasUnsent()) {
            results.send(link, number, sequence);
            sendBatch(link, held.takeUnsent());
        } else if (toldSent < told) {
            link.send(BatchFrames.TOLD, number, new Message().put(told));
            toldSent = told;
        } else {
            return results.send(link, number, sequence);
        }
        return true;
    }

    private void sendBatch(Link link, int batch) {
        int type = held.type(batch);
        int length = held.length(batch);
        sentVolume = read(batch).volumeAfter();
        if (loan != null && sentVolume == volume) {
            lend(link, type, held.bytes().asSlice(batch, length), loan.place(), loan.payload());
        } else if (length >= link.smallestLoan()) {
            int head = BatchLayout.HEADER_BYTES;
            lend(
                    link,
                    type,
                    held.bytes().asSlice(batch, head),
                    head,
                    held.bytes().asSlice(batch + head, length - head));
        } else {
            link.send(type, number, held.bytes(), batch, length);
        }
    }

    private void lend(Link link, int type, MemorySegment around, int place, MemorySegment payload) {
        lent.add(new LentBatch(sentVolume, link.lend(type, number, around, place, payload)));
    }

    private void endLoansThrough(long theirVolume) {
        while (!lent.isEmpty() && lent.element().volume <= theirVolume) {
            lent.remove().memory.close();
        }
        if (hasEnded && lent.isEmpty()) {
            held.close();
        }
    }

    private BatchCursor read(int batch) {
        header.open(held.bytes(), batch, 0);
        return header;
    }

    synchronized void hear(Frame frame) throws IOException {
        if (hasEnded && frame.type() != BatchFrames.CLOSED) {
            return;
        }
        switch (frame.type()) {
            case BatchFrames.OPENED -> opened(frame.message());
            case BatchFrames.PROGRESS -> progressed(frame);
            case BatchFrames.CLAIMS -> results.hearClaims(frame, wasOpened());
            case BatchFrames.ANSWERS -> results.hearAnswers(frame);
            case BatchFrames.SHUT -> shut(frame.message());
            case BatchFrames.CLOSED -> {
                endLoansThrough(Long.MAX_VALUE);
                remove("it is closed");
            }
            default -> throw frame.unexpected();
        }
    }

    private void opened(Message answer) throws IOException {
        long theirId = answer.number();
        long theirSequence = answer.number();
        long theirVolume = answer.number();
        if (!wasOpened()) {
            id = theirId;
            sequence = theirSequence;
            queuedSequence = theirSequence;
            volume = theirVolume;
            checkpoint = answer.number();
            told = answer.number();
            toldSent = told;
            open = open.asReturning();
        } else if (theirVolume < queuedVolume || theirVolume > volume) {
            hasLostQueued = theirVolume < queuedVolume;
            queuedVolume = Math.min(queuedVolume, theirVolume);
            end("the worker's queue of " + open + " ends at request " + theirSequence + ", and had reached "
                    + queuedSequence + ": its host has lost power, or the queue is damaged");
            queuedSequence = Math.min(queuedSequence, theirSequence);
            return;
        } else {
            results.resend(sequence);
        }
        state = State.OPEN;
        trouble = null;
        forgetThrough(theirVolume);
        sentVolume = theirVolume;
        held.rewind();
        channels.wantsTurn(this);
    }

    private void progressed(Frame frame) throws IOException {
        forgetThrough(frame.number(0));
        appliedVolume = frame.number(16);
        backlogLimit = frame.number(24);
        if (frame.length() > BatchFrames.PROGRESS_BYTES) {
            MemorySegment stored =
                    frame.bytes().asSlice(frame.start(), frame.length()).asSlice(BatchFrames.PROGRESS_BYTES);
            try {
                Ledger.check(stored);
            } catch (IllegalArgumentException e) {
                throw new ProtocolException(e.getMessage());
            }
            ledger.read(stored, 0);
        }
        appliedSequence = frame.number(8);
    }

    private void forgetThrough(long theirVolume) {
        endLoansThrough(theirVolume);
        while (!held.isEmpty() && read(held.oldest()).volumeAfter() <= theirVolume) {
            queuedSequence = header.lastSequence();
            held.removeOldest();
            countIfEmpty();
        }
        if (theirVolume >= volume) {
            queuedSequence = sequence;
            loan = null;
        }
        // Tells a caller that its payload is its own again.
        queuedVolume = theirVolume;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // The monitor is held.
    private void shut(Message answer) throws IOException {
        boolean forGood = answer.flag();
        trouble = answer.text();
        long theirVolume = answer.number();
        endLoansThrough(Long.MAX_VALUE);
        if (theirVolume >= queuedVolume && theirVolume <= volume) {
            forgetThrough(theirVolume);
            sentVolume = theirVolume;
        }
        shuts++;
        if (forGood || !wasOpened()) {
            remove(trouble);
        } else {
            state = State.UNKNOWN;
            retry = Deadline.after(RETRY);
            channels.retryLater(this);
        }
    }

    boolean isDueToRetry() {
        return retry.hasPassed();
    }

    /** Called when the link is lost. */
    synchronized void restart() {
        endLoansThrough(Long.MAX_VALUE);
        if (isGone()) {
            return;
        }
        state = State.UNKNOWN;
        retry = Deadline.after(Duration.ZERO);
        toldSent = 0;
        channels.wantsTurn(this);
    }

    /** Frees the held batches, and asks the worker to release the endpoint if the worker may have opened it. */
    synchronized void end(String why) {
        if (number == 0) {
            remove(why);
        } else if (!hasEnded) {
            stop(why);
            channels.wantsTurn(this);
        }
    }

    private void remove(String why) {
        stop(why);
        state = State.GONE;
        channels.remove(this);
    }

    private void stop(String why) {
        if (!hasEnded) {
            trouble = why;
            hasEnded = true;
            loan = null;
            if (!held.isEmpty()) {
                channels.holdsNoMore();
            }
            // Frees the batches now, unless the link may still read some.
            endLoansThrough(-1);
        }
    }
}
