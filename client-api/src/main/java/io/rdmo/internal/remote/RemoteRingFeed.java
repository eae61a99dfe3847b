package io.rdmo.internal.remote;

import io.rdmo.internal.backend.ChunkCursor;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.RingFrames.Progress;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The application's side of a remote reader: a cursor over the runs that its {@link RingStream} has received. */
final class RemoteRingFeed extends ChunkCursor {
    /** How far the worker may send ahead of the cursor. */
    private static final long WINDOW_BYTES = 2 << 20;

    /** How long a wait that has timed out goes on for the worker's word that the ring is empty. */
    private static final Duration LAST_LOOK = Duration.ofSeconds(1);

    private static final int RECENT_POSITIONS = 4096;

    private final ControlClient client;
    private final RingStream stream;
    private final RingInbox inbox;
    private final boolean consumes;
    /** Progress of this many bytes is reported at once, so that neither the worker nor the ring's writers wait. */
    private final long reportBytes;
    /** A circle of the latest records' positions, whose release the worker need not check first. */
    private final long[] recent = new long[RECENT_POSITIONS];

    private int recentIndex;
    private long reportedPosition = -1;
    private long reportedRelease;

    /** @param overtaken null for a consumer */
    RemoteRingFeed(
            RemoteTarget target,
            ControlClient client,
            StoredRegion region,
            String reader,
            @Nullable Overtaken overtaken)
            throws IOException {
        super(region.name(), overtaken != null ? overtaken : (_, _) -> {});
        this.client = client;
        consumes = overtaken == null;
        reportBytes = Math.min(WINDOW_BYTES, RingLayout.capacity(region.size())) / 4;
        stream = new RingStream(target, client, region, consumes, reader);
        inbox = stream.inbox;
        tailAtOpen = stream.tailAtOpen;
        position = inbox.confirmed();
        released = position;
        reportedRelease = position;
    }

    @Override
    public boolean next() throws IOException {
        return advance() || poll(client.settings.patience(), true);
    }

    @Override
    public boolean next(long timeoutNanos) throws IOException {
        return advance() || await(new Deadline(System.nanoTime(), timeoutNanos));
    }

    private boolean await(Deadline deadline) throws IOException {
        do {
            report();
            inbox.awaitNews(deadline);
            if (advance() || poll(LAST_LOOK, false)) {
                return true;
            }
        } while (!deadline.hasPassed() && !Thread.currentThread().isInterrupted());
        return false;
    }

    /** Asks the worker for records, and moves to the first if any come. */
    private boolean poll(Duration patience, boolean needsAnswer) throws IOException {
        report();
        Message answer;
        try {
            answer = ask(Progress.POLL, 0, patience, needsAnswer);
        } catch (IOException e) {
            // The records that came before the failure are good.
            if (advance()) {
                return true;
            }
            throw e;
        }
        String whyDropped = answer == null ? "" : answer.text();
        if (advance()) {
            return true;
        } else if (!whyDropped.isEmpty()) {
            throw new Dropped(whyDropped);
        } else if (answer == null && needsAnswer && !Thread.currentThread().isInterrupted()) {
            throw new IOException(silence());
        }
        return false;
    }

    private @Nullable Message ask(int question, long argument, Duration patience, boolean outlastsOutage)
            throws IOException {
        try {
            Message answer =
                    inbox.awaitAnswer(stream.ask(question, argument), Deadline.after(patience), outlastsOutage);
            return answer == null ? null : Answer.result(answer);
        } finally {
            stream.withdraw();
        }
    }

    private String silence() {
        IOException outage = inbox.outage();
        return outage != null ? Failures.explain(outage) : "no answer came from " + client;
    }

    /** The first report lets the worker send records. Until then, it can tell a position from before a restore. */
    private void report() {
        if (reportedPosition != position || reportedRelease != released) {
            reportedPosition = position;
            reportedRelease = released;
            stream.report(position + WINDOW_BYTES);
        }
    }

    @Override
    protected boolean advance() throws IOException {
        if (!super.advance()) {
            return false;
        }
        recent[recentIndex] = position;
        recentIndex = (recentIndex + 1) % RECENT_POSITIONS;
        return true;
    }

    @Override
    protected @Nullable RingChunk nextChunk() {
        RingChunk chunk = inbox.poll();
        if (chunk != null && position - reportedPosition >= WINDOW_BYTES / 4) {
            report();
        }
        return chunk;
    }

    @Override
    public void release(long wanted) throws IOException {
        long upTo = consumes ? wanted : Math.min(wanted, position);
        if (upTo <= released) {
            return;
        } else if (consumes && upTo != position && !isRecent(upTo)) {
            try {
                releaseThroughWorker(upTo);
            } catch (IllegalArgumentException e) {
                stream.releaseFailed();
                throw e;
            }
            position = Math.max(position, upTo);
        }
        released = upTo;
        stream.release(upTo);
        if (released - reportedRelease >= reportBytes && reportedPosition >= 0) {
            report();
        }
    }

    /** Steps there, since the cursor must end on a record that it has received. */
    @Override
    public void skipTo(long wanted) throws IOException {
        if (askUninterruptibly(Progress.CHECK, wanted, true) == null) {
            throw new IOException(silence());
        }
        while (position < wanted) {
            if (!next()) {
                throw new IOException(
                        "the skip in " + ring + " has stopped at position " + position + ": call it again");
            }
        }
    }

    private boolean isRecent(long wanted) {
        return Arrays.binarySearch(recent, 0, recentIndex, wanted) >= 0
                || Arrays.binarySearch(recent, recentIndex, RECENT_POSITIONS, wanted) >= 0;
    }

    private void releaseThroughWorker(long upTo) throws IOException {
        if (askUninterruptibly(Progress.RELEASE, upTo, true) == null) {
            throw new UnknownOutcome(
                    "the release of " + ring + " up to position " + upTo + " is unconfirmed: " + silence()
                            + "; it is safe to release again",
                    null);
        }
    }

    /** A release on this host does not fail for an interrupt either. */
    private @Nullable Message askUninterruptibly(int question, long argument, boolean outlastsOutage)
            throws IOException {
        boolean wasInterrupted = Thread.interrupted();
        try {
            return ask(question, argument, client.settings.patience(), outlastsOutage);
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public void close() throws IOException {
        String why;
        try {
            askUninterruptibly(Progress.CLOSE, position, owesRelease());
            why = silence();
        } catch (Dropped nothingToRelease) {
            return;
        } catch (IOException e) {
            why = Failures.explain(e);
        } finally {
            stream.stop();
        }
        if (owesRelease()) {
            throw new UnknownOutcome(
                    "the release of " + ring + " up to position " + released + " is unconfirmed: " + why
                            + "; the next reader may see the records after position " + inbox.confirmed() + " again",
                    null);
        }
    }

    private boolean owesRelease() {
        return consumes && inbox.confirmed() < released;
    }
}
