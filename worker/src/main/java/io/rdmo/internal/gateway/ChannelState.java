package io.rdmo.internal.gateway;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.backend.LockedQueue;
import io.rdmo.internal.link.Frame;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.protocol.BatchFrames;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Counters;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The worker's side of one channel: what its writer has been told so far. Only the link's thread uses it. */
final class ChannelState {
    /** Progress is sent this often, after {@link #REPORT_BYTES}, or once all has run if the writer is waiting. */
    static final long REPORT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final long REPORT_BYTES = BatchFrames.MAX_HELD_BYTES / 8;

    /** The result of {@link #report}. */
    enum News {
        /** The writer is up to date, and nothing more will happen until it sends more. */
        SETTLED,
        /** The writer is up to date, and the engine has more to run. */
        AWAITED,
        /** There is progress to report, which can wait a moment for more. */
        DUE_SOON
    }

    final Link link;
    final long channel;
    final BatchFrames.Open open;
    final Lease lease;
    boolean isWatched;
    private final ResultRelay results;
    private final Ledger ledger = new Ledger();
    private long queuedVolume = -1;
    private long appliedSequence;
    private long appliedVolume;
    private long ledgerVersion = -1;
    private long newsSince;
    private boolean hasNews;
    private boolean isReportAwaited;

    /** The writer may be waiting to hear that the requests up to this sequence have run. */
    private long awaitedSequence;

    /** Any thread may create a channel's state, and then hands it to the link's thread. */
    ChannelState(Link link, long channel, BatchFrames.Open open, Leases leases) throws IOException {
        this.link = link;
        this.channel = channel;
        this.open = open;
        results = new ResultRelay(link, channel);
        lease = leases.open(open, this);
    }

    void sayOpened() throws Lease.Lost {
        synchronized (lease) {
            LockedQueue writer = lease.writerFor(this);
            QueueWriter queue = writer.queue();
            Message opened = new Message()
                    .put(writer.counters().id())
                    .put(queue.sequence())
                    .put(queue.volume())
                    .put(queue.checkpoint())
                    .put(writer.counters().told());
            results.sendClaims(writer);
            Faults.surface();
            link.send(BatchFrames.OPENED, channel, opened);
            isReportAwaited = true;
            report();
        }
    }

    void storeClaims(Frame frame) throws IOException {
        synchronized (lease) {
            results.storeClaims(frame, lease.writerFor(this));
        }
    }

    /**
     * Queues a batch that arrived whole in one frame.
     *
     * @param target if not null, this thread runs the batch too, provided that the target's engine is idle
     */
    void write(Frame batch, LinkWakers.@Nullable OfTarget target) throws IOException {
        lease.reserve(this, batch.length());
        lease.receive(this, 0, batch.bytes(), batch.start(), batch.length());
        // Taken before the batch is published, or a spinning engine would find the batch, and never fall asleep.
        EngineTurn turn = target == null ? null : target.takeTurn();
        try {
            commit(batch.type(), batch.length(), turn == null);
        } finally {
            if (turn != null) {
                turn.run();
            }
        }
    }

    /** Queues the batch that the lease has received. */
    void commit(int type, int length, boolean ringsEngine) throws IOException {
        long sequence = lease.commit(this, length, ringsEngine);
        if (type == BatchFrames.BATCH || type == BatchFrames.STARTED) {
            awaitedSequence = sequence;
        }
        // One report answers all the batches that have arrived together.
        isReportAwaited |= type != BatchFrames.BATCH;
    }

    News report() throws Lease.Lost {
        synchronized (lease) {
            LockedQueue writer = lease.writerFor(this);
            Counters counters = writer.counters();
            long queued = writer.queue().volume();
            long sequence = counters.appliedSequence();
            long volume = counters.appliedVolume();
            // A load that faults returns garbage, which must not answer a flush.
            Faults.surface();
            boolean isDrained = volume >= queued && sequence >= writer.queue().sequence();
            boolean isAnswer = isDrained && appliedSequence < Math.max(awaitedSequence, results.newestClaim());
            if (queued != queuedVolume || sequence != appliedSequence || volume != appliedVolume) {
                if (!isReportAwaited && !isAnswer && queued - queuedVolume < REPORT_BYTES && !hasWaited()) {
                    return News.DUE_SOON;
                }
                hasNews = false;
                queuedVolume = queued;
                appliedSequence = sequence;
                appliedVolume = volume;
                send(writer);
            }
            isReportAwaited = false;
            return isDrained ? News.SETTLED : News.AWAITED;
        }
    }

    private boolean hasWaited() {
        if (!hasNews) {
            hasNews = true;
            newsSince = System.nanoTime();
        }
        return System.nanoTime() - newsSince >= REPORT_NANOS;
    }

    /** The ledger is read after the applied sequence, so it has every refusal up to that sequence. */
    private void send(LockedQueue writer) {
        results.sendAnswers(writer, appliedSequence);
        int ledgerBytes = 0;
        if (writer.counters().ledgerVersion() != ledgerVersion) {
            ledgerVersion = writer.counters().readLedger(ledger);
            ledgerBytes = ledger.bytes();
        }
        long backlogLimit = writer.store().target().control().backlogLimit();
        Faults.surface();
        long at = link.begin(BatchFrames.PROGRESS, channel, BatchFrames.PROGRESS_BYTES + ledgerBytes);
        MemorySegment frame = link.outgoing();
        frame.set(I64, at, queuedVolume);
        frame.set(I64, at + 8, appliedSequence);
        frame.set(I64, at + 16, appliedVolume);
        frame.set(I64, at + 24, backlogLimit);
        if (ledgerBytes > 0) {
            ledger.write(frame, at + BatchFrames.PROGRESS_BYTES);
        }
    }
}
