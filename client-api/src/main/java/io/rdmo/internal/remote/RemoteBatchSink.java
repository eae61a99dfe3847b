package io.rdmo.internal.remote;

import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.backend.BatchSink;
import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.backend.ResultSlots;
import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** An endpoint at a remote worker. The writer leaves its batches in its {@link Channel}, for the link's owner. */
final class RemoteBatchSink implements BatchSink {
    /** Once all batches are queued, closing waits only this long. After that, the lease's expiry frees the endpoint. */
    private static final long PARTING_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Uplink uplink;
    private final BatchFrames.Open open;
    private final Channel channel;
    private final OutcomeText outcome;
    private final CoarseClock clock = new CoarseClock();
    private final SendPacer pacer = new SendPacer();
    private final Ledger ledger = new Ledger();
    private final BooleanSupplier isApplied = this::isApplied;
    private final BooleanSupplier hasRoom = this::hasRoomOrEnded;
    private boolean pipelines;
    private boolean isShared;
    private long awaited;
    private volatile int wanted;

    /** The receipt of the newest batch. An endpoint that is not shared uses the same one again. */
    private BatchReceipt newest;

    private RemoteBatchSink(Uplink uplink, BatchFrames.Open open) {
        this.uplink = uplink;
        this.open = open;
        channel = new Channel(uplink.channels, open);
        outcome = new OutcomeText(uplink, channel, open);
        newest = new BatchReceipt(uplink, channel, outcome);
    }

    static RemoteBatchSink open(Uplink uplink, BatchFrames.Open open) throws IOException {
        RemoteBatchSink sink = new RemoteBatchSink(uplink, open);
        sink.awaitOpening();
        return sink;
    }

    private void awaitOpening() throws IOException {
        uplink.add(channel);
        Duration patience = uplink.client.settings.patience();
        uplink.await(() -> isReady() || channel.hasEnded || uplink.problem() instanceof Denied, patience.toNanos());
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
        return channel.backlogLimit > 0 && !channel.hasEnded;
    }

    /** Ends the channel and tells the worker, which may have opened the endpoint for this writer. */
    private void giveUp(String why) {
        channel.end(why);
        uplink.drive();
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
        return length <= findRoom();
    }

    /** A batch that is larger than a limit is accepted once no other batch counts against that limit. */
    private long findRoom() {
        long backlog = channel.volume - channel.appliedVolume;
        long held = channel.volume - channel.queuedVolume;
        return channel.hasEnded
                ? -1
                : Math.min(
                        backlog == 0 ? Long.MAX_VALUE : channel.backlogLimit - backlog,
                        held == 0 ? Long.MAX_VALUE : BatchFrames.MAX_HELD_BYTES - held);
    }

    private boolean hasRoomOrEnded() {
        return wanted <= findRoom() || channel.hasEnded;
    }

    @Override
    public boolean awaitRoom(int length, long nanos) throws IOException {
        wanted = length;
        boolean found = uplink.await(hasRoom, Math.max(0, nanos));
        if (channel.hasEnded) {
            // Unless the endpoint pipelines, each batch that is not queued has a caller, who is told of it.
            throw channel.isAllQueued() || (!pipelines && !channel.hasLostQueued)
                    ? outcome.endedForGood()
                    : new UnknownOutcome(outcome.ending(), null);
        }
        return found;
    }

    @Override
    public long backlog() {
        uplink.drive();
        return channel.volume - channel.appliedVolume;
    }

    @Override
    public long backlogLimit() {
        return channel.backlogLimit;
    }

    @Override
    public String describeRoom() {
        return channel.volume - channel.appliedVolume + wanted > channel.backlogLimit
                ? LockedQueue.describeBacklog(channel.backlogLimit)
                : "the " + (BatchFrames.MAX_HELD_BYTES >> 20) + " MiB of unsent batches";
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
        boolean isLoneFlush = ending == Ending.AWAITED_FLUSH && batch.count() == 1 && checkpoint == channel.checkpoint;
        newest = isShared && !pipelines ? new BatchReceipt(uplink, channel, outcome) : newest;
        newest.begin(batch.length(), !pipelines && !isLoneFlush);
        int type = switch (pipelines ? Ending.AWAITED_FLUSH : ending) {
            case NO_FLUSH, OPEN -> BatchFrames.AWAITED;
            case STARTED_FLUSH -> BatchFrames.STARTED;
            case AWAITED_FLUSH -> BatchFrames.BATCH;
        };
        if (loan == null) {
            batch.seal(channel.sequence + 1, clock.millis(), channel.volume, channel.told, checkpoint);
        }
        synchronized (channel) {
            if (!channel.hasEnded && loan != null) {
                holdAround(batch, checkpoint, loan, type);
            } else if (!channel.hasEnded) {
                int place = channel.hold(type, batch.length());
                MemorySegment.copy(batch.bytes(), 0, channel.heldBytes(), place, batch.length());
            }
            channel.sequence += batch.count();
            channel.volume += batch.length();
            channel.checkpoint = checkpoint;
            channel.keptVolume = isLoneFlush ? channel.keptVolume : channel.volume;
        }
        boolean hasFlush = ending == Ending.STARTED_FLUSH || ending == Ending.AWAITED_FLUSH;
        if (pipelines && pacer.mayGather(batch.length(), hasFlush, System.nanoTime())) {
            uplink.leave();
        } else if (!newest.isAwaited()) {
            uplink.drive();
        }
    }

    /**
     * A caller that waits alone leaves its payload where it is. Any other payload is copied, once, so that it can be
     * sent again after its call has returned, or beside other threads' payloads.
     */
    private void holdAround(BatchWriter batch, long checkpoint, Loan loan, int type) {
        int lentBytes = (int) loan.payload().byteSize();
        int copiedBytes = pipelines || isShared ? lentBytes : 0;
        int after = loan.place() + lentBytes;
        long start = channel.hold(type, batch.length() - lentBytes + copiedBytes);
        MemorySegment held = channel.heldBytes();
        MemorySegment payload = loan.payload();
        try {
            if (copiedBytes > 0) {
                payload = held.asSlice(start + loan.place(), lentBytes).copyFrom(payload);
                Faults.surface();
            } else {
                channel.borrow(loan);
                // A fault in the checksum would kill the process, so a file that has been cut short must fault here.
                held.set(I8, start, payload.get(I8, lentBytes - 1L));
                Faults.surface();
            }
            batch.sealAround(
                    channel.sequence + 1,
                    clock.millis(),
                    channel.volume,
                    channel.told,
                    checkpoint,
                    loan.place(),
                    payload.asByteBuffer());
        } catch (RuntimeException | Error e) {
            // The link's owner must not find the unfinished batch.
            channel.end(Failures.explain(e));
            throw e;
        }
        MemorySegment.copy(batch.bytes(), 0, held, start, loan.place());
        MemorySegment.copy(batch.bytes(), after, held, start + loan.place() + copiedBytes, batch.length() - after);
    }

    @Override
    public void pipeline() {
        pipelines = true;
        newest = new BatchReceipt(uplink, channel, outcome);
    }

    @Override
    public void share() {
        isShared = true;
    }

    @Override
    public boolean isConnected() {
        return channel.isOpen() || channel.hasEnded;
    }

    @Override
    public @Nullable Receipt receipt() {
        return pipelines ? null : newest;
    }

    @Override
    public boolean awaitApplied(long sequence, long nanos) throws IOException {
        awaited = sequence;
        boolean isOver = uplink.await(isApplied, Math.max(0, nanos));
        synchronized (channel) {
            if (isOver && channel.appliedSequence < sequence) {
                throw new IOException(outcome.ending());
            }
            ledger.copyFrom(channel.ledger);
        }
        return isOver;
    }

    @Override
    public void watchApplied(long sequence, long nanos) {
        uplink.await(() -> channel.appliedSequence >= sequence || channel.hasEnded, nanos);
    }

    private boolean isApplied() {
        return channel.appliedSequence >= awaited || channel.hasEnded;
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
        synchronized (channel) {
            channel.told = sequence;
        }
        uplink.channels.wantsTurn(channel);
        uplink.drive();
    }

    @Override
    public String whyWaiting() {
        return outcome.whyWaiting();
    }

    @Override
    public void abandon() {
        if (!pipelines && !isShared) {
            uplink.runAsOwner(() -> {
                channel.end("it is closed");
                if (channel.isLending()) {
                    // The caller is about to get its payload back, so the worker must be kept from reading it.
                    uplink.drop(new IOException("it did not read a large payload in time"));
                }
            });
        }
        giveUp("it is closed");
    }

    @Override
    public void close(Duration timeout) throws UnknownOutcome {
        // An interrupt that came earlier must not cost the batches that are still held.
        boolean interrupted = Thread.interrupted();
        try {
            uplink.await(() -> channel.isAllQueued() || channel.hasEnded, Waits.nanos(timeout));
            String why = channel.hasEnded
                    ? channel.trouble
                    : Waits.gaveUp(timeout) + " to close " + open + ": " + outcome.whySilent();
            giveUp("it is closed");
            if (!channel.isAllQueued()) {
                throw new UnknownOutcome(why + outcome.unqueued(), null);
            }
            uplink.await(() -> channel.isGone() || (!uplink.isConnected() && uplink.problem() != null), PARTING_NANOS);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
