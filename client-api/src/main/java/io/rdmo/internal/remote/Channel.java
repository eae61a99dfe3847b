package io.rdmo.internal.remote;

import io.rdmo.internal.link.ByteQueue;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Request;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One endpoint's side of {@link BatchFrames}. It holds each batch until the worker has queued it. Whenever it is opened
 * again, the worker says how far its queue goes, and it sends the rest. The {@link Uplink}'s lock guards it.
 */
final class Channel {
    private static final Duration RETRY = Duration.ofSeconds(1);

    enum State {
        /** The worker does not know it, on this link. */
        UNKNOWN,
        OPENING,
        OPEN,
        CLOSING,
        ENDED
    }

    private final Channels channels;
    private final ByteQueue held = new ByteQueue();
    private final Request header = new Request();
    private BatchFrames.Open open;

    /** How many of the held bytes this link has been given. */
    private int sentBytes;

    private long toldSent;
    private Deadline retry = Deadline.after(Duration.ZERO);
    private boolean wantsToClose;

    final Ledger ledger = new Ledger();
    /** Its writer looks without the lock, to learn that it has ended. */
    volatile State state = State.UNKNOWN;

    long number;
    boolean hasTurn;

    /** Why the worker last shut it, or why it has ended. */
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

    /** Whether the worker has ever let it write. */
    boolean wasOpened() {
        return open.returning();
    }

    int heldBytes() {
        return held.size();
    }

    /** Whether a frame that is sent now follows all its batches. */
    boolean isCaughtUp() {
        return state == State.OPEN && sentBytes == held.size();
    }

    void hold(MemorySegment batch, int length) {
        channels.countHolding(held.size() == 0 ? 1 : 0);
        held.add(batch, 0, length);
        channels.wantsTurn(this);
    }

    void close() {
        wantsToClose = true;
        channels.wantsTurn(this);
    }

    /** Returns whether there was a frame to send. */
    boolean sendOne(Link link) {
        if (state == State.UNKNOWN && isDueToRetry()) {
            channels.renumber(this);
            link.send(BatchFrames.OPEN, number, open.toMessage());
            state = State.OPENING;
        } else if (state != State.OPEN) {
            return false;
        } else if (sentBytes < held.size()) {
            int length = read(sentBytes);
            link.send(BatchFrames.BATCH, number, held.bytes(), (long) held.start() + sentBytes, length);
            sentBytes += length;
        } else if (wantsToClose && held.size() == 0) {
            link.send(BatchFrames.CLOSE, number, new Message().put(told));
            state = State.CLOSING;
        } else if (toldSent < told) {
            link.send(BatchFrames.TOLD, number, new Message().put(told));
            toldSent = told;
        } else {
            return false;
        }
        return true;
    }

    /** Reads the header of the batch that starts so far into what is held, and returns its length. */
    private int read(int offset) {
        header.open(held.bytes(), (long) held.start() + offset, 0);
        return (int) (header.volumeAfter() - header.volumeBefore());
    }

    void hear(Frame frame) throws IOException {
        switch (frame.type()) {
            case BatchFrames.OPENED -> opened(frame.message());
            case BatchFrames.PROGRESS -> progressed(frame);
            case BatchFrames.SHUT -> shut(frame.message());
            case BatchFrames.CLOSED -> end("it is closed");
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
            return;
        }
        state = State.OPEN;
        trouble = null;
        forgetThrough(theirVolume);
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
        if (wantsToClose) {
            channels.wantsTurn(this);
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
        if (forGood || !wasOpened()) {
            end(trouble);
        } else {
            state = State.UNKNOWN;
            retry = Deadline.after(RETRY);
            channels.retryLater(this);
        }
    }

    boolean isDueToRetry() {
        return retry.hasPassed();
    }

    /** Follows the loss of a link. */
    void restart() {
        if (state == State.CLOSING) {
            end("it is closed");
            return;
        }
        state = State.UNKNOWN;
        retry = Deadline.after(Duration.ZERO);
        toldSent = 0;
        channels.wantsTurn(this);
    }

    void end(String why) {
        if (state != State.ENDED) {
            state = State.ENDED;
            trouble = why;
            channels.countHolding(held.size() > 0 ? -1 : 0);
            held.remove(held.size());
            channels.remove(this);
        }
    }
}
