package io.rdmo.internal.remote;

import io.rdmo.internal.link.ByteQueue;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Ledger;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One endpoint's side of {@link BatchFrames}. The channel holds each batch until the worker has queued it. On each
 * reopening, the worker says how far its queue goes, and the channel sends the rest. An ended channel stays until the
 * worker has released the endpoint, over however many links. Guarded by the {@link Uplink}'s lock.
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

    private final Channels channels;
    private final ByteQueue held = new ByteQueue();
    private final BatchCursor header = new BatchCursor();
    private BatchFrames.Open open;

    /** How many of the held bytes this link has been given. */
    private int sentBytes;

    private long toldSent;
    private Deadline retry = Deadline.after(Duration.ZERO);
    private State state = State.UNKNOWN;

    /** No batch beyond this volume can be in the worker's queue, or get there unless the batch is sent again. */
    private long sentVolume;

    final Ledger ledger = new Ledger();
    final ChannelResults results = new ChannelResults();

    /** Whether the channel has stopped taking and sending batches. The writer reads this flag without the lock. */
    volatile boolean hasEnded;

    /** The type of frame for the newest batch, which tells the worker what the caller waits for. */
    int newestType = BatchFrames.BATCH;

    /** How many SHUT frames the worker has sent. */
    int shuts;

    long number;
    boolean hasTurn;

    /** Why the worker last shut the channel, or why the channel has ended. */
    @Nullable
    String trouble;

    long id;
    long sequence;
    long volume;
    long checkpoint;
    long told;
    long queuedSequence;
    long queuedVolume;
    long appliedSequence;
    long appliedVolume;
    long backlogLimit;

    Channel(Channels channels, BatchFrames.Open open) {
        this.channels = channels;
        this.open = open;
    }

    /** Whether the worker has ever opened the endpoint for this channel. */
    boolean wasOpened() {
        return open.returning();
    }

    int heldBytes() {
        return held.size();
    }

    /** Whether a frame that is sent now follows all the channel's batches. */
    boolean isCaughtUp() {
        return state == State.OPEN && !hasEnded && sentBytes == held.size();
    }

    boolean isGone() {
        return state == State.GONE;
    }

    /** Notes that the newest batch has been sent as a loan. */
    void lent() {
        sentVolume = volume;
    }

    /** Whether the newest batch may be in the worker's queue, or on its way there. */
    boolean isInDoubt() {
        return sentVolume >= volume;
    }

    /** Whether the worker has confirmed every batch that can be in its queue. */
    boolean isNothingInDoubt() {
        return sentVolume == queuedVolume;
    }

    /** Forgets the newest batch, which has that length and is not in doubt. */
    void retract(int length) {
        volume -= length;
        if (!hasEnded) {
            held.retract(length);
            sentBytes = Math.min(sentBytes, held.size());
            channels.countHolding(held.size() == 0 ? -1 : 0);
        }
    }

    void hold(MemorySegment batch, int length) {
        channels.countHolding(held.size() == 0 ? 1 : 0);
        held.add(batch, 0, length);
        channels.wantsTurn(this);
    }

    /** Returns whether there was a frame to send. */
    boolean sendOne(Link link) {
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
        } else if (sentBytes < held.size()) {
            results.send(link, number, sequence);
            int length = read(sentBytes);
            sentVolume = header.volumeAfter();
            int type = sentVolume == volume ? newestType : BatchFrames.BATCH;
            link.send(type, number, held.bytes(), (long) held.start() + sentBytes, length);
            sentBytes += length;
        } else if (toldSent < told) {
            link.send(BatchFrames.TOLD, number, new Message().put(told));
            toldSent = told;
        } else {
            return results.send(link, number, sequence);
        }
        return true;
    }

    /** Reads the header of the batch that starts at that offset in the held bytes, and returns the batch's length. */
    private int read(int offset) {
        header.open(held.bytes(), (long) held.start() + offset, 0);
        return (int) (header.volumeAfter() - header.volumeBefore());
    }

    void hear(Frame frame) throws IOException {
        if (hasEnded && frame.type() != BatchFrames.CLOSED) {
            return;
        }
        switch (frame.type()) {
            case BatchFrames.OPENED -> opened(frame.message());
            case BatchFrames.PROGRESS -> progressed(frame);
            case BatchFrames.CLAIMS -> results.hearClaims(frame, wasOpened());
            case BatchFrames.ANSWERS -> results.hearAnswers(frame);
            case BatchFrames.SHUT -> shut(frame.message());
            case BatchFrames.CLOSED -> remove("it is closed");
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
            end("the worker's queue of " + open + " ends at request " + theirSequence + ", and had reached "
                    + queuedSequence + ": its host has lost power, or the queue is damaged");
            queuedVolume = Math.min(queuedVolume, theirVolume);
            queuedSequence = Math.min(queuedSequence, theirSequence);
            return;
        } else {
            results.resend(sequence);
        }
        state = State.OPEN;
        trouble = null;
        forgetThrough(theirVolume);
        sentVolume = theirVolume;
        sentBytes = 0;
        channels.wantsTurn(this);
    }

    private void progressed(Frame frame) throws IOException {
        forgetThrough(frame.number(0));
        appliedSequence = frame.number(8);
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
    }

    private void forgetThrough(long theirVolume) {
        queuedVolume = theirVolume;
        while (held.size() > 0) {
            int length = read(0);
            if (header.volumeAfter() > theirVolume) {
                return;
            }
            queuedSequence = header.lastSequence();
            held.remove(length);
            sentBytes = Math.max(0, sentBytes - length);
            channels.countHolding(held.size() == 0 ? -1 : 0);
        }
        queuedSequence = theirVolume == volume ? sequence : queuedSequence;
    }

    private void shut(Message answer) throws IOException {
        boolean forGood = answer.flag();
        trouble = answer.text();
        long theirVolume = answer.number();
        shuts++;
        if (theirVolume >= queuedVolume && theirVolume <= volume) {
            forgetThrough(theirVolume);
            sentVolume = theirVolume;
        }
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
    void restart() {
        state = State.UNKNOWN;
        retry = Deadline.after(Duration.ZERO);
        toldSent = 0;
        channels.wantsTurn(this);
    }

    /** Frees the held batches, and asks the worker to release the endpoint if the worker may have opened it. */
    void end(String why) {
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
            hasEnded = true;
            trouble = why;
            channels.countHolding(held.size() > 0 ? -1 : 0);
            held.close();
        }
    }
}
