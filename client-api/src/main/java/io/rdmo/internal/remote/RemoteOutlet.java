package io.rdmo.internal.remote;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.fabric.Registration;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.site.Outlet;
import io.rdmo.internal.site.Writer;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** An endpoint at a remote worker: its caller's waits and writes, each under the {@link Uplink}'s lock. */
final class RemoteOutlet implements Outlet {
    /** After this a loan is copied after all, so that its caller is not kept by a link that is failing. */
    private static final long LOAN_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** With nothing left to lose, closing waits only this long to free the endpoint. Its lease does the rest. */
    private static final long PARTING_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Uplink uplink;
    private final BatchFrames.Open open;
    private final Channel channel;
    private final CoarseClock clock = new CoarseClock();
    private final Ledger ledger = new Ledger();
    private final BooleanSupplier isApplied = this::isApplied;
    private final BooleanSupplier hasRoom = this::hasRoomOrEnded;
    private long awaited;
    private int wanted;

    /** What may be written before the lock must be taken to ask again. */
    private long room;

    private RemoteOutlet(Uplink uplink, BatchFrames.Open open) {
        this.uplink = uplink;
        this.open = open;
        channel = new Channel(uplink.channels, open);
    }

    static RemoteOutlet open(Uplink uplink, BatchFrames.Open open) throws IOException {
        RemoteOutlet outlet = new RemoteOutlet(uplink, open);
        uplink.enter();
        try {
            outlet.awaitOpening();
            return outlet;
        } finally {
            uplink.exit();
        }
    }

    private void awaitOpening() throws IOException {
        uplink.need();
        uplink.channels.add(channel);
        Duration patience = uplink.caller.settings.patience();
        uplink.await(() -> isReady() || hasEnded() || uplink.problem() instanceof Denied, patience.toNanos());
        if (!isReady()) {
            IOException problem = uplink.problem();
            String why = problem != null
                    ? uplink.caller.unreachable(problem)
                    : Waits.gaveUp(patience) + " for " + uplink.caller + " to open " + open;
            giveUp(why);
            throw new IOException(channel.trouble);
        }
    }

    private boolean isReady() {
        return channel.backlogLimit > 0 && !hasEnded();
    }

    private boolean hasEnded() {
        return channel.state == Channel.State.ENDED;
    }

    /** The worker may hold the endpoint for this writer all the same, and must let go. */
    private void giveUp(String why) {
        Link link = uplink.link();
        if (link != null && !hasEnded()) {
            link.send(BatchFrames.CLOSE, channel.number, new Message().put(channel.told));
            uplink.pump(0);
        }
        channel.end(why);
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

    /** A batch that is larger than a limit goes in once it would be alone. */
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
        return await(hasRoom, nanos);
    }

    private boolean await(BooleanSupplier condition, long nanos) throws IOException {
        uplink.enter();
        try {
            boolean holds = uplink.await(condition, Math.max(0, nanos));
            if (hasEnded()) {
                throw new IOException(channel.trouble + unqueued());
            }
            ledger.copyFrom(channel.ledger);
            return holds;
        } finally {
            uplink.exit();
        }
    }

    private String unqueued() {
        return channel.queuedSequence >= channel.sequence
                ? ""
                : "; requests " + (channel.queuedSequence + 1) + " to " + channel.sequence
                        + " may not have been queued: open it again, and see from its sequence or checkpoint";
    }

    @Override
    public String describeRoom() {
        uplink.enter();
        try {
            return channel.volume - channel.appliedVolume + wanted > channel.backlogLimit
                    ? Writer.describeBacklog(channel.backlogLimit)
                    : "the " + (BatchFrames.MAX_HELD_BYTES >> 20) + " MiB of unsent batches";
        } finally {
            uplink.exit();
        }
    }

    @Override
    public void reserve(int length) {}

    @Override
    public boolean borrows(MemorySegment payload) {
        return payload.byteSize() >= SMALLEST_LOAN_BYTES
                && payload.isNative()
                && payload.scope().isAlive()
                && payload.isAccessibleBy(Thread.currentThread());
    }

    @Override
    public void write(BatchWriter batch, long checkpoint, @Nullable Loan loan) {
        long first = channel.sequence + 1;
        long before = channel.volume;
        batch.seal(first, clock.millis(), before, channel.told, checkpoint);
        if (loan != null) {
            batch.sealAround(loan.place(), loan.payload().asByteBuffer());
        }
        uplink.enter();
        try {
            channel.sequence += batch.count();
            channel.volume += batch.length();
            channel.checkpoint = checkpoint;
            if (loan == null || !lend(batch, loan)) {
                if (loan != null) {
                    batch.buffer().segment().asSlice(loan.place()).copyFrom(loan.payload());
                    batch.seal(first, clock.millis(), before, channel.told, checkpoint);
                }
                if (!hasEnded()) {
                    channel.hold(batch.buffer().segment(), batch.length());
                }
                uplink.pump(0);
            }
            room = findRoom();
        } finally {
            uplink.exit();
        }
    }

    /** Returns whether the worker has queued the batch. Either way it can no longer read the payload. */
    private boolean lend(BatchWriter batch, Loan loan) {
        Link link = uplink.link();
        if (link == null || !channel.isCaughtUp()) {
            return false;
        }
        try (Registration lent = uplink.spans.register(link, loan.payload())) {
            long number = channel.number;
            sendLoan(link, batch, loan, lent);
            BooleanSupplier isOver =
                    () -> channel.queuedVolume == channel.volume || channel.number != number || !channel.isCaughtUp();
            if (!uplink.await(isOver, LOAN_NANOS)) {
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
        MemorySegment.copy(batch.buffer().segment(), 0, frame, at, loan.place());
        MemorySegment.copy(batch.buffer().segment(), after, frame, at + loan.place(), batch.length() - after);
    }

    @Override
    public boolean awaitApplied(long sequence, long nanos) throws IOException {
        awaited = sequence;
        return await(isApplied, nanos);
    }

    private boolean isApplied() {
        return channel.appliedSequence >= awaited || hasEnded();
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
        return trouble != null
                ? trouble
                : uplink.caller
                        .askBriefly(Call.OBSTACLE
                                .ask(open.target(), open.identity())
                                .put(open.endpoint()))
                        .orElse(uplink.caller + " does not answer");
    }

    private @Nullable String trouble() {
        uplink.enter();
        try {
            IOException problem = uplink.problem();
            return problem != null ? uplink.caller.unreachable(problem) : channel.trouble;
        } finally {
            uplink.exit();
        }
    }

    @Override
    public void abandon() {
        uplink.enter();
        try {
            giveUp("it failed in a write");
        } finally {
            uplink.exit();
        }
    }

    @Override
    public void close(Duration timeout) throws IOException {
        // An interrupt that came earlier must not cost the batches that are still held.
        boolean interrupted = Thread.interrupted();
        uplink.enter();
        try {
            if (!hasEnded()) {
                channel.close();
            }
            if (uplink.await(() -> channel.heldBytes() == 0, Waits.nanos(timeout))) {
                uplink.await(() -> hasEnded() || (uplink.link() == null && uplink.problem() != null), PARTING_NANOS);
            }
            String why = hasEnded()
                    ? channel.trouble
                    : Waits.gaveUp(timeout) + " to close " + open + ": "
                            + Objects.requireNonNullElse(trouble(), uplink.caller + " does not answer");
            giveUp("it is closed");
            if (channel.queuedVolume < channel.volume) {
                throw new IOException(why + unqueued());
            }
        } finally {
            uplink.exit();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
