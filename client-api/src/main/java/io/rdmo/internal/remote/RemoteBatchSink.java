package io.rdmo.internal.remote;

import io.rdmo.internal.backend.ResultSlots;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.fabric.Registration;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** An endpoint at a remote worker. Each wait and write runs under the {@link Uplink}'s lock. */
final class RemoteBatchSink implements BatchSink {
    /** A loan that takes longer than this is copied instead, so that a failing link does not block the caller. */
    private static final long LOAN_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Once all batches are queued, closing waits only this long. After that, the lease's expiry frees the endpoint. */
    private static final long PARTING_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Extra wait for a sent batch after an interrupt or a shorter timeout, since giving up leaves it in doubt. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Uplink uplink;
    private final BatchFrames.Open open;
    private final Channel channel;
    private final CoarseClock clock = new CoarseClock();
    private final Ledger ledger = new Ledger();
    private final BooleanSupplier isApplied = this::isApplied;
    private final BooleanSupplier hasRoom = this::hasRoomOrEnded;
    private final BooleanSupplier isDecided = this::isDecided;
    private boolean pipelines;
    private long awaited;
    private int wanted;

    /** How many bytes may be written before the lock must be taken to check the room again. */
    private long room;

    /** The batches up to this volume hold the caller's data. Any later batch is a flush, which changes nothing. */
    private long keptVolume;

    // The newest batch, and the channel's state before it, kept while the batch may have to be retracted.
    private boolean mustConfirm;
    private int newestLength;
    private long writtenAt;
    private long sequenceBefore;
    private long checkpointBefore;
    private long keptVolumeBefore;
    private int shutsBefore;

    private RemoteBatchSink(Uplink uplink, BatchFrames.Open open) {
        this.uplink = uplink;
        this.open = open;
        channel = new Channel(uplink.channels, open);
    }

    static RemoteBatchSink open(Uplink uplink, BatchFrames.Open open) throws IOException {
        RemoteBatchSink sink = new RemoteBatchSink(uplink, open);
        uplink.enter();
        try {
            sink.awaitOpening();
            return sink;
        } finally {
            uplink.exit();
        }
    }

    private void awaitOpening() throws IOException {
        uplink.need();
        uplink.channels.add(channel);
        Duration patience = uplink.client.settings.patience();
        uplink.await(() -> isReady() || hasEnded() || uplink.problem() instanceof Denied, patience.toNanos());
        if (!isReady()) {
            IOException problem = uplink.problem();
            String why = problem != null
                    ? uplink.client.unreachable(problem)
                    : Waits.gaveUp(patience) + " for " + uplink.client + " to open " + open;
            giveUp(why);
            throw new IOException(channel.trouble);
        }
    }

    private boolean isReady() {
        return channel.backlogLimit > 0 && !hasEnded();
    }

    private boolean hasEnded() {
        return channel.hasEnded;
    }

    /** Ends the channel and tells the worker, which may have opened the endpoint for this writer. */
    private void giveUp(String why) {
        channel.end(why);
        uplink.pump(0);
    }

    @Override
    public long id() {
        return channel.id;
    }

    @Override
    public long sequence() {
        return channel.sequence;
    }

    @Override
    public long checkpoint() {
        return channel.checkpoint;
    }

    @Override
    public boolean hasRoom(int length) {
        return length <= room && !hasEnded();
    }

    /** A batch that is larger than a limit is accepted once no other batch counts against that limit. */
    private long findRoom() {
        long backlog = channel.volume - channel.appliedVolume;
        return hasEnded()
                ? -1
                : Math.min(
                        backlog == 0 ? Long.MAX_VALUE : channel.backlogLimit - backlog,
                        channel.heldBytes() == 0 ? Long.MAX_VALUE : BatchFrames.MAX_HELD_BYTES - channel.heldBytes());
    }

    private boolean hasRoomOrEnded() {
        return wanted <= findRoom() || hasEnded();
    }

    @Override
    public boolean awaitRoom(int length, long nanos) throws IOException {
        wanted = length;
        uplink.enter();
        try {
            boolean found = uplink.await(hasRoom, Math.max(0, nanos));
            if (hasEnded()) {
                throw isAllQueued() ? endedForGood() : new UnknownOutcome(ending(), null);
            }
            return found;
        } finally {
            uplink.exit();
        }
    }

    private boolean isAllQueued() {
        return channel.queuedVolume >= keptVolume;
    }

    /** Why the channel has ended, and what became of its requests. */
    private String ending() {
        return channel.trouble
                + (isAllQueued() ? "; the worker had queued the requests up to " + channel.queuedSequence : unqueued());
    }

    private IOException endedForGood() {
        return new IOException(ending() + "; this writer takes no more: close it, and open the endpoint again");
    }

    private String unqueued() {
        long first = channel.queuedSequence + 1;
        String what =
                first <= channel.sequence ? "requests " + first + " to " + channel.sequence : "its last checkpoint";
        // Another writer's requests may have taken these sequences, so only the worker's own word can settle them.
        boolean isLockedOut = channel.isGone() && channel.shuts > 0 && channel.isNothingInDoubt();
        return "; " + what + (isLockedOut ? " never reached the queue" : " may not have been queued");
    }

    @Override
    public long backlog() {
        uplink.enter();
        try {
            uplink.pump(0);
            return channel.volume - channel.appliedVolume;
        } finally {
            uplink.exit();
        }
    }

    @Override
    public long backlogLimit() {
        uplink.enter();
        try {
            return channel.backlogLimit;
        } finally {
            uplink.exit();
        }
    }

    @Override
    public String describeRoom() {
        uplink.enter();
        try {
            return channel.volume - channel.appliedVolume + wanted > channel.backlogLimit
                    ? LockedQueue.describeBacklog(channel.backlogLimit)
                    : "the " + (BatchFrames.MAX_HELD_BYTES >> 20) + " MiB of unsent batches";
        } finally {
            uplink.exit();
        }
    }

    @Override
    public void reserve(BatchWriter batch, int length) {}

    @Override
    public boolean borrows(MemorySegment payload) {
        return payload.byteSize() >= SMALLEST_LOAN_BYTES
                && payload.isNative()
                && payload.scope().isAlive()
                && payload.isAccessibleBy(Thread.currentThread());
    }

    @Override
    public void write(BatchWriter batch, long checkpoint, @Nullable Loan loan, Ending ending) {
        long first = channel.sequence + 1;
        long before = channel.volume;
        batch.seal(first, clock.millis(), before, channel.told, checkpoint);
        if (loan != null) {
            batch.sealAround(loan.place(), loan.payload().asByteBuffer());
        }
        uplink.enter();
        try {
            expect(batch, checkpoint, ending);
            channel.sequence += batch.count();
            channel.volume += batch.length();
            channel.checkpoint = checkpoint;
            if (loan == null || !lend(batch, loan)) {
                if (loan != null) {
                    batch.bytes().asSlice(loan.place()).copyFrom(loan.payload());
                    batch.seal(first, clock.millis(), before, channel.told, checkpoint);
                }
                if (!hasEnded()) {
                    channel.hold(batch.bytes(), batch.length());
                }
                uplink.pump(0);
            }
            room = findRoom();
        } finally {
            uplink.exit();
        }
    }

    private void expect(BatchWriter batch, long checkpoint, Ending ending) {
        boolean isLoneFlush = ending == Ending.AWAITED_FLUSH && batch.count() == 1 && checkpoint == channel.checkpoint;
        mustConfirm = !pipelines && !isLoneFlush;
        if (mustConfirm) {
            writtenAt = System.nanoTime();
            newestLength = batch.length();
            sequenceBefore = channel.sequence;
            checkpointBefore = channel.checkpoint;
            keptVolumeBefore = keptVolume;
            shutsBefore = channel.shuts;
        }
        keptVolume = isLoneFlush ? keptVolume : channel.volume + batch.length();
        channel.newestType = switch (pipelines ? Ending.AWAITED_FLUSH : ending) {
            case NO_FLUSH, OPEN -> BatchFrames.AWAITED;
            case STARTED_FLUSH -> BatchFrames.STARTED;
            case AWAITED_FLUSH -> BatchFrames.BATCH;
        };
    }

    @Override
    public void pipeline() {
        pipelines = true;
    }

    @Override
    public long awaitQueued(Duration timeout, long spentNanos) throws IOException {
        if (!mustConfirm) {
            return 0;
        }
        uplink.enter();
        try {
            long left = Math.max(0, Waits.nanos(timeout) - spentNanos - (System.nanoTime() - writtenAt));
            if (!uplink.await(isDecided, left) && (channel.isInDoubt() || uplink.link() != null)) {
                awaitThroughInterrupt(
                        isDecided, GRACE_NANOS - (Thread.currentThread().isInterrupted() ? 0 : left));
            }
            if (!isAllQueued()) {
                throw notQueued(timeout);
            }
            room = findRoom();
            return System.nanoTime() - writtenAt;
        } finally {
            uplink.exit();
        }
    }

    /** Whether the worker has queued the newest batch, or has turned it away. */
    private boolean isDecided() {
        return isAllQueued() || hasEnded() || (channel.shuts != shutsBefore && !channel.isInDoubt());
    }

    private boolean awaitThroughInterrupt(BooleanSupplier condition, long nanos) {
        boolean interrupted = Thread.interrupted();
        try {
            return uplink.await(condition, nanos);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private IOException notQueued(Duration timeout) {
        String why = isDecided()
                ? channel.trouble
                : Waits.gaveUp(timeout) + " for the worker to queue a batch of " + open + ": " + whySilent();
        if (channel.isInDoubt() || channel.queuedVolume < keptVolumeBefore) {
            return new UnknownOutcome(why + unqueued(), null);
        }
        channel.retract(newestLength);
        channel.sequence = sequenceBefore;
        channel.checkpoint = checkpointBefore;
        keptVolume = keptVolumeBefore;
        return hasEnded() ? endedForGood() : new IOException(why);
    }

    private String whySilent() {
        return Objects.requireNonNullElse(trouble(), uplink.client + " does not answer");
    }

    /** Returns whether the worker has queued the batch. Either way the worker can no longer read the payload. */
    private boolean lend(BatchWriter batch, Loan loan) {
        Link link = uplink.link();
        if (link == null || !channel.isCaughtUp()) {
            return false;
        }
        try (Registration lent = uplink.spans.register(link, loan.payload())) {
            long number = channel.number;
            channel.results.send(link, number, channel.sequence);
            sendLoan(link, batch, loan, lent);
            channel.lent();
            BooleanSupplier isOver =
                    () -> channel.queuedVolume == channel.volume || channel.number != number || !channel.isCaughtUp();
            boolean isRead = uplink.await(isOver, LOAN_NANOS)
                    || (Thread.currentThread().isInterrupted() && awaitThroughInterrupt(isOver, GRACE_NANOS));
            if (!isRead) {
                uplink.drop(new IOException("it did not read a large payload in time"));
            }
            return channel.queuedVolume == channel.volume;
        } catch (IOException cannotRegister) {
            return false;
        }
    }

    private void sendLoan(Link link, BatchWriter batch, Loan loan, Registration lent) {
        int lentBytes = (int) loan.payload().byteSize();
        long at = link.begin(
                BatchFrames.LOAN, channel.number, BatchFrames.LOAN_HEADER_BYTES + batch.length() - lentBytes);
        MemorySegment frame = link.outgoing();
        frame.set(I64, at, lent.remoteAddress());
        frame.set(I64, at + 8, lent.key());
        frame.set(I64, at + 16, lentBytes);
        frame.set(I64, at + 24, loan.place());
        at += BatchFrames.LOAN_HEADER_BYTES;
        long after = (long) loan.place() + lentBytes;
        MemorySegment.copy(batch.bytes(), 0, frame, at, loan.place());
        MemorySegment.copy(batch.bytes(), after, frame, at + loan.place(), batch.length() - after);
    }

    @Override
    public boolean awaitApplied(long sequence, long nanos) throws IOException {
        awaited = sequence;
        uplink.enter();
        try {
            boolean isOver = uplink.await(isApplied, Math.max(0, nanos));
            if (isOver && channel.appliedSequence < sequence) {
                throw new IOException(ending());
            }
            ledger.copyFrom(channel.ledger);
            return isOver;
        } finally {
            uplink.exit();
        }
    }

    @Override
    public void watchApplied(long sequence, long nanos) {
        uplink.enter();
        try {
            uplink.await(() -> channel.appliedSequence >= sequence || hasEnded(), nanos);
        } finally {
            uplink.exit();
        }
    }

    private boolean isApplied() {
        return channel.appliedSequence >= awaited || hasEnded();
    }

    @Override
    public ResultSlots results() {
        return new RemoteResultSlots(uplink, channel);
    }

    @Override
    public Ledger ledger() {
        return ledger;
    }

    @Override
    public long told() {
        return channel.told;
    }

    @Override
    public void setTold(long sequence) {
        uplink.enter();
        try {
            channel.told = sequence;
            uplink.channels.wantsTurn(channel);
            uplink.pump(0);
        } finally {
            uplink.exit();
        }
    }

    @Override
    public String whyWaiting() {
        String trouble = trouble();
        Message question = Call.OBSTACLE.ask(open.target(), open.identity()).put(open.endpoint());
        String why = trouble != null
                ? trouble
                : uplink.client.askBriefly(question).orElse(uplink.client + " does not answer");
        uplink.enter();
        try {
            return isAllQueued() ? why : why + unqueued() + " yet";
        } finally {
            uplink.exit();
        }
    }

    private @Nullable String trouble() {
        uplink.enter();
        try {
            IOException problem = uplink.problem();
            return problem != null ? uplink.client.unreachable(problem) : channel.trouble;
        } finally {
            uplink.exit();
        }
    }

    @Override
    public void abandon() {
        uplink.enter();
        try {
            giveUp("it is closed");
        } finally {
            uplink.exit();
        }
    }

    @Override
    public void close(Duration timeout) throws UnknownOutcome {
        // An interrupt that came earlier must not cost the batches that are still held.
        boolean interrupted = Thread.interrupted();
        uplink.enter();
        try {
            uplink.await(() -> isAllQueued() || hasEnded(), Waits.nanos(timeout));
            String why =
                    hasEnded() ? channel.trouble : Waits.gaveUp(timeout) + " to close " + open + ": " + whySilent();
            giveUp("it is closed");
            if (!isAllQueued()) {
                throw new UnknownOutcome(why + unqueued(), null);
            }
            uplink.await(() -> channel.isGone() || (uplink.link() == null && uplink.problem() != null), PARTING_NANOS);
        } finally {
            uplink.exit();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
