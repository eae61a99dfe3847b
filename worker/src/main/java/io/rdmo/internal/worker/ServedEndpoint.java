package io.rdmo.internal.worker;

import io.rdmo.internal.engine.EndpointQueue;
import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.queue.QueueRecovery;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.ResultSink;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.ResultFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An endpoint's queue and counters, as the engine sees them. The supervisor opens and closes the endpoint. */
final class ServedEndpoint implements EndpointQueue, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    final EndpointStore store;
    final Counters counters;
    final Progress progress;
    final long writerLock;
    private final long id;
    private final QueueReader reader;
    private final LongConsumer onWeight;

    /** Set by the engine's thread when it has let go of the endpoint for good. */
    volatile boolean retired;

    /** Set by the supervisor when the gaps may have changed, and cleared by the engine's thread in an update. */
    private volatile @Nullable List<Gap> newGaps;

    // The engine's thread writes these.
    private @Nullable String problem;
    private long haltedAt;
    private boolean wasPaused;
    private long weighedVolume;
    private int weighedFile;
    /** Null until a request asks for its result. */
    private @Nullable ResultFile results;

    /** {@code onWeight} receives the amount of disk that each group's batches take. */
    ServedEndpoint(EndpointStore store, AppliedFloors floors, WorkerContext context, LongConsumer onWeight)
            throws IOException {
        this.store = store;
        this.onWeight = onWeight;
        counters = store.counters();
        try {
            floors.requireReached(store, counters);
            QueueRecovery.repairAfterRebootOrCopy(store, counters);
            counters.forgetSurvivors();
            progress = counters.progress();
            reader = new QueueReader(store.queue(), counters, progress, context.chores(), store.target()::ringEngine);
            reader.trust(context.freshBatches());
            reader.setGaps(store.gaps().read());
        } catch (IOException | UncheckedIOException e) {
            counters.close();
            throw e;
        } catch (IllegalArgumentException e) {
            counters.close();
            throw new IOException("the counters of " + store + " are damaged: " + e.getMessage(), e);
        }
        id = counters.id();
        writerLock = store.writerLock();
        weighedVolume = progress.volume;
        weighedFile = Position.file(progress.position);
        counters.haltReason().clear();
        counters.setFullRing(0);
    }

    @Override
    public long id() {
        return id;
    }

    @Override
    public boolean next(BatchCursor cursor) {
        try {
            if ((problem != null && System.nanoTime() - haltedAt < RETRY_NANOS) || !reader.next(cursor)) {
                return false;
            }
        } catch (IOException e) {
            halt(e);
            return false;
        }
        goOn();
        return true;
    }

    private void halt(IOException failure) {
        String why = Damage.explain(failure);
        // The files of a target that has been moved only seem to be missing.
        if (!why.equals(problem) && store.target().isPresent()) {
            LOG.error("{} is halted: {}", store, why);
            problem = why;
            counters.haltReason().set(why);
        }
        haltedAt = System.nanoTime();
    }

    private void goOn() {
        if (problem != null) {
            LOG.info("{} goes on", store);
            problem = null;
            counters.haltReason().clear();
        }
    }

    @Nullable
    String problem() {
        return problem;
    }

    @Override
    public void settle(Progress settled) {
        counters.settle(settled);
        reader.catchUp(settled);
        reader.release();
        int file = Position.file(settled.position);
        onWeight.accept(settled.volume
                - weighedVolume
                + reader.takeSkippedBytes()
                + (file - weighedFile) * QueueRetention.FILE_OVERHEAD_BYTES);
        weighedVolume = settled.volume;
        weighedFile = file;
    }

    @Override
    public void rewind(Progress start) {
        reader.startAt(start);
    }

    @Override
    public void waitsForRoom(int generation) {
        counters.setFullRing(generation);
    }

    /** Maps the file on the engine's thread, once. With no file, the writer finds that its results are lost. */
    @Override
    public @Nullable ResultSink results() {
        try {
            if (results == null) {
                results = ResultFile.open(store);
                goOn();
            }
        } catch (IOException e) {
            halt(e);
            return null;
        }
        return results == null ? ResultSink.NONE : results.table();
    }

    @Override
    public void forceResults() {
        try {
            if (results != null && !results.isGone()) {
                results.force();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void closeResults() {
        if (results != null) {
            results.close();
            results = null;
        }
    }

    @Override
    public void forceBatches() {
        try {
            reader.force();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void forceProgress() {
        counters.force();
    }

    /** The supervisor calls this when the endpoint has been announced. */
    void readGaps() throws IOException {
        newGaps = store.gaps().read();
    }

    /**
     * Looks for the damage that polling cannot see. Only the engine's thread may call this, between groups.
     *
     * @throws IOException if a pause has left the engine inside a batch that is no longer whole; a new engine must
     *     start
     */
    void audit(boolean paused) throws IOException {
        if (wasPaused && !paused && progress.sequence < reader.sequence()) {
            reader.checkLatest();
        }
        wasPaused = paused;
        if (results != null && results.isGone()) {
            closeResults();
        }
        List<Gap> gaps = newGaps;
        newGaps = null;
        if (gaps != null) {
            reader.setGaps(gaps);
            haltedAt -= RETRY_NANOS;
            return;
        }
        checkEnd();
    }

    /** Halts if the files end before the enqueued tail, which {@link #next} would take for an empty queue. */
    void checkEnd() {
        try {
            reader.checkEnd();
            if (reader.isAtEnd()) {
                goOn();
            }
        } catch (IOException e) {
            halt(e);
        }
    }

    /** Whether all that is enqueued has run. Only the engine's thread may ask, between groups. */
    boolean isDrained() {
        return counters.tail().volume() <= progress.volume
                && (!counters.isOpen() || (reader.isAtEnd() && reader.sequence() <= progress.sequence));
    }

    @Override
    public void close() {
        reader.close();
        closeResults();
        counters.close();
    }
}
