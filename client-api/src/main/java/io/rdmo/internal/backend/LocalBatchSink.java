package io.rdmo.internal.backend;

import io.rdmo.internal.queue.OpenRun;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EngineDoorbell;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.MemoFile;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Writes batches straight into the queue, and reads the worker's progress from the endpoint's counters. */
final class LocalBatchSink implements BatchSink {
    private static final long PATH_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final LockedQueue writer;
    private final TargetStore target;
    private final Counters counters;
    private final QueueWriter queue;
    private final EngineDoorbell bell;
    private final Ledger ledger = new Ledger();
    private final BooleanSupplier hasRoom = this::isBacklogShort;
    private final BooleanSupplier isApplied = this::isApplied;
    private long neededVolume;
    private long awaited;
    private long ledgerVersion;
    private long told;

    /** Read from the worker's cache line only when the backlog looks full. */
    private long appliedVolume;

    LocalBatchSink(LockedQueue writer) {
        this.writer = writer;
        target = writer.store().target();
        counters = writer.counters();
        queue = writer.queue();
        bell = new EngineDoorbell(target);
        told = counters.told();
    }

    @Override
    public long id() {
        return counters.id();
    }

    @Override
    public long sequence() {
        return queue.sequence();
    }

    @Override
    public long checkpoint() {
        return queue.checkpoint();
    }

    @Override
    public boolean hasRoom(int length) {
        // A batch that is larger than the limit goes in once it would be alone.
        neededVolume = queue.volume() + Math.min(0, length - target.control().backlogLimit());
        return appliedVolume >= neededVolume;
    }

    @Override
    public boolean awaitRoom(int length, long nanos) throws Gone {
        return hasRoom(length) || await(hasRoom, nanos);
    }

    /** Checks now and then that the queue still exists, because no worker would end a wait on removed files. */
    private boolean await(BooleanSupplier condition, long nanos) throws Gone {
        long spin = spinNanos();
        for (long left = nanos; !counters.signal().await(condition, spin, Math.min(left, PATH_CHECK_NANOS)); spin = 0) {
            queue.requirePresent();
            if (left <= PATH_CHECK_NANOS || Thread.currentThread().isInterrupted()) {
                return false;
            }
            left -= PATH_CHECK_NANOS;
        }
        return true;
    }

    /** A force outlasts any spin, which would only take a core from the callers who could share that force. */
    private long spinNanos() {
        return target.control().isSync() ? 0 : Waits.SPIN_NANOS;
    }

    private boolean isBacklogShort() {
        appliedVolume = counters.appliedVolume();
        return appliedVolume >= neededVolume;
    }

    @Override
    public long backlog() {
        return Math.max(0, queue.volume() - counters.appliedVolume());
    }

    @Override
    public long backlogLimit() {
        return target.control().backlogLimit();
    }

    @Override
    public String describeRoom() {
        return LockedQueue.describeBacklog(backlogLimit());
    }

    @Override
    public void reserve(BatchWriter batch, int length) throws IOException {
        queue.reserve(batch, length);
    }

    @Override
    public BatchWriter newBatch() {
        return new BatchWriter(queue);
    }

    @Override
    public OpenRun newOpenRun(BatchWriter batch) {
        return new OpenRun(queue, batch, bell);
    }

    @Override
    public boolean mayGrow() {
        return queue.mayGrow();
    }

    @Override
    public void grow(BatchWriter batch) {
        queue.grow(batch);
        bell.ring();
    }

    @Override
    public void growAndClose(BatchWriter batch) {
        queue.growAndClose(batch);
        bell.ring();
    }

    @Override
    public boolean borrows(MemorySegment payload) {
        return false;
    }

    @Override
    public void write(BatchWriter batch, long checkpoint, @Nullable Loan loan, Ending ending) {
        if (ending == Ending.OPEN) {
            // The batch grows only into the room that the backlog has now, so calls that join it need no check.
            queue.startGrowing(batch, told, appliedVolume - neededVolume);
        } else {
            queue.write(batch, told, checkpoint);
        }
        bell.ring();
    }

    @Override
    public boolean awaitApplied(long sequence, long nanos) throws Gone {
        awaited = sequence;
        return await(isApplied, nanos);
    }

    @Override
    public void watchApplied(long sequence, long nanos) {
        try {
            counters.signal().await(() -> counters.appliedSequence() >= sequence, spinNanos(), nanos);
        } catch (IllegalStateException | UncheckedIOException | InternalError closedOrDamaged) {
            // The caller's next use of the endpoint finds out whether it is closed or damaged.
        }
    }

    private boolean isApplied() {
        return counters.appliedSequence() >= awaited;
    }

    @Override
    public ResultSlots results() {
        return writer.results();
    }

    @Override
    public Ledger ledger() {
        if (counters.ledgerVersion() != ledgerVersion) {
            ledgerVersion = counters.readLedger(ledger);
        }
        return ledger;
    }

    @Override
    public long told() {
        return told;
    }

    @Override
    public void setTold(long sequence) {
        told = sequence;
        counters.setTold(sequence);
    }

    @Override
    public String whyWaiting() {
        return LockedQueue.whyWaiting(writer.store(), counters);
    }

    @Override
    public void abandon() {
        queue.abandon();
        writer.close();
    }

    @Override
    public void close(Duration timeout) {
        writer.close();
    }

    @Override
    public @Nullable MemoFile memo() {
        return writer.memo();
    }
}
