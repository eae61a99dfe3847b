package io.rdmo.internal.queue;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.FileCreator;
import io.rdmo.internal.store.SegmentFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One writer's part of a queue, which supplies that writer with one file after another.
 *
 * <p>A steady writer asks its {@link Preparer} for pages shortly before it needs them, and for the next file shortly
 * before the current one is full. The writer does that work itself only if the preparer has not got to it.
 *
 * <p>A writer that fills files quickly is <i>streaming</i>. The preparer then stays a whole file ahead, and reuses the
 * part's own expired files if there are any. Stale bytes thus always come from this writer's earlier files, and fail
 * their checksums at their new position.
 *
 * <p>This object's lock guards its fields, and the writer takes it only to change files. The appender belongs to the
 * newest {@link ClaimedFile} until that file is wholly claimed or finished.
 */
final class QueuePart implements AutoCloseable {
    /** A writer starts streaming when it fills a file in this time, and stops when a file takes QUIET_NANOS. */
    private static final long FAST_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** With a smaller limit on the backlog, saving disk matters more than speed. */
    private static final long MIN_BACKLOG_LIMIT = 2L * QueueLayout.BYTES;

    private static final byte[] BLANK_HEAD = new byte[QueueLayout.HEAD_BYTES];

    private final EndpointStore endpoint;
    private final Counters counters;
    private final Path directory;
    private final int firstFile;
    private final Appender appender;
    private final SpareQueueFiles spares;

    private final Preparer preparer = new Preparer(this::prepare, this::review);
    private ClaimedFile current;
    private long currentSince = System.nanoTime();
    private @Nullable ClaimedFile prepared;
    /** The file before the current one, until its mapping has been kept or unmapped. */
    private @Nullable ClaimedFile previous;

    private boolean wasPreviousFast;
    private boolean hasFailed;
    private boolean isFinished;

    // The endpoint's volume at the latest review, and when that volume was first seen.
    private long reviewedVolume;
    private long reviewedVolumeSince = currentSince;

    /** Held while the writer streams. */
    private @Nullable LockFile streaming;

    QueuePart(EndpointStore endpoint, Counters counters, int firstFile, String writer) throws IOException {
        this.endpoint = endpoint;
        this.counters = counters;
        this.firstFile = firstFile;
        directory = QueueLayout.part(endpoint.queue(), firstFile);
        spares = new SpareQueueFiles(directory);
        appender = new Appender(directory, firstFile, writer);
        try {
            current = make(firstFile, null, false);
        } catch (IOException | RuntimeException | InternalError e) {
            appender.close();
            throw e;
        }
    }

    /** Publishes the part's first file to readers, and returns that file. */
    synchronized ClaimedFile start() {
        counters.setNewestFile(current.number);
        return current;
    }

    /** Moves on to the next file and publishes it, or returns null if the writer must start another part. */
    synchronized @Nullable ClaimedFile advance() throws IOException {
        if (hasFailed || (prepared == null && !appender.isEndIntact())) {
            return null;
        }
        current.finish();
        retirePrevious();
        // If the next file cannot be made, the finished file must get no more pages or claims.
        isFinished = true;
        ClaimedFile next = prepared != null ? prepared : make(current.number + 1, current, false);
        isFinished = false;
        wasPreviousFast = System.nanoTime() - currentSince < FAST_NANOS && current.isMostlyUsed();
        previous = current;
        prepared = null;
        current = next;
        currentSince = System.nanoTime();
        // Publish before preparing another file, so that a kill leaves at most one unpublished file.
        counters.setNewestFile(next.number);
        if (!preparer.request()) {
            retirePrevious();
        }
        return next;
    }

    private void retirePrevious() {
        if (previous != null && streaming != null) {
            spares.keepMapping(previous.number, previous.mapping);
        } else if (previous != null) {
            previous.mapping.unmap();
        }
        previous = null;
    }

    /** @param isWhole whether to prefault the whole file, which is too slow for the writer's own thread */
    private ClaimedFile make(int number, @Nullable ClaimedFile before, boolean isWhole) throws IOException {
        Path path = QueueLayout.inPart(directory, number);
        ClaimedFile file = null;
        try {
            file = open(path, number);
            if (before != null) {
                file.succeed(before);
            }
            if (isWhole) {
                file.backWhole();
            }
            if (streaming != null && !file.claimRest()) {
                throw new Damage(path + " was damaged at once");
            }
            return file;
        } catch (IOException | RuntimeException | InternalError e) {
            if (file != null) {
                file.mapping.unmap();
            }
            var _ = path.toFile().delete();
            throw e;
        }
    }

    private ClaimedFile open(Path path, int number) throws IOException {
        WritableMapping kept = streaming == null ? null : spares.reuse(path);
        try {
            FileCreator.UNFORCED.file(path, BLANK_HEAD, QueueLayout.HEAD_BYTES);
            appender.start(number);
        } catch (IOException | RuntimeException | InternalError e) {
            if (kept != null) {
                kept.unmap();
            }
            throw e;
        }
        return new ClaimedFile(path, number, appender, preparer, kept, isForced());
    }

    private boolean isForced() {
        return endpoint.target().control().isSync();
    }

    private boolean hasDiskToSpare() {
        return SegmentFiles.hasDiskForSpares(directory)
                && endpoint.target().control().backlogLimit() >= MIN_BACKLOG_LIMIT;
    }

    private void startStreaming() throws IOException {
        // Under --sync the disk sets the pace, and a file that is prepared whole would be written to it twice.
        LockFile lock = hasDiskToSpare() && !isForced() ? endpoint.countAsStreaming() : null;
        if (lock != null) {
            streaming = lock;
            counters.setReusingPart(firstFile);
        }
    }

    /** On the preparer's thread: gets ready what the writer needs next. */
    private synchronized void prepare() {
        if (isFinished) {
            return;
        }
        try {
            // The path of a file that has gone may lead to another endpoint's files.
            boolean isPresent = !current.isGone();
            if (isPresent) {
                current.backAhead(false);
            }
            if (streaming != null && prepared == null && !(isPresent && hasDiskToSpare())) {
                stopStreaming();
            } else if (streaming == null && wasPreviousFast && isPresent) {
                startStreaming();
            }
            wasPreviousFast = false;
            retirePrevious();
            if (isPresent && !hasFailed && (streaming != null || current.wantsNextFile())) {
                prepareNextFile();
            }
        } catch (IOException | RuntimeException | InternalError e) {
            // The writer will start another part, and will hit the same failure there if the cause persists.
            hasFailed = true;
        }
        if (hasFailed && streaming != null) {
            stopStreaming();
        }
    }

    private void prepareNextFile() throws IOException {
        if (prepared == null) {
            current.backAhead(streaming != null);
            hasFailed = !current.claimRest() || !appender.isEndIntact();
            if (hasFailed) {
                return;
            }
            prepared = make(current.number + 1, current, streaming != null);
            spares.unmapDeleted();
        }
        prepared.backAhead(false);
    }

    /** On the preparer's thread: ends a stream that has slowed down, and returns whether the writer is still active. */
    private synchronized boolean review() {
        if (isFinished) {
            return false;
        }
        long now = System.nanoTime();
        if (streaming != null && now - currentSince >= QUIET_NANOS) {
            stopStreaming();
            prepare();
        }
        try {
            long volume = counters.tail().volume();
            if (volume != reviewedVolume) {
                reviewedVolume = volume;
                reviewedVolumeSince = now;
            }
            Faults.surface();
        } catch (UncheckedIOException | InternalError metByTheWriter) {
            // A writer whose counters are damaged enqueues nothing, so it falls quiet.
        }
        return streaming != null || now - reviewedVolumeSince < QUIET_NANOS;
    }

    private void stopStreaming() {
        try (LockFile _ = streaming) {
            streaming = null;
            spares.unmapAll();
            if (counters.reusingPart() == firstFile) {
                counters.setReusingPart(0);
            }
            if (!current.isGone()) {
                current.giveBack();
                if (prepared != null) {
                    prepared.giveBack();
                }
                SpareQueueFiles.delete(directory);
            }
        } catch (IOException | UncheckedIOException | InternalError leftForRetention) {
            hasFailed = true;
        }
    }

    boolean isPreparing() {
        return !preparer.isIdle();
    }

    /** Erases what follows the last batch, which must be closed. */
    synchronized void finish() {
        isFinished = true;
        current.finish();
    }

    @Override
    public synchronized void close() {
        isFinished = true;
        preparer.close();
        if (streaming != null) {
            stopStreaming();
        }
        retirePrevious();
        appender.close();
        current.mapping.unmap();
        if (prepared != null) {
            prepared.delete();
        }
    }
}
