package io.rdmo.internal.queue;

import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.FileCreator;
import io.rdmo.internal.store.SegmentFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One writer's part of a queue, which supplies that writer with one file after another.
 *
 * <p>A writer that fills files quickly is <i>streaming</i>. A thread then prepares the next file while the writer fills
 * the current one, reusing the part's own expired files if there are any. Stale bytes thus always come from this
 * writer's earlier files, and fail their checksums at their new position. This object's lock guards the appender.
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

    private ClaimedFile current;
    private long currentSince = System.nanoTime();
    private @Nullable ClaimedFile prepared;
    private boolean hasFailed;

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
            current = make(firstFile, false);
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
        if (streaming == null && System.nanoTime() - currentSince < FAST_NANOS && current.isMostlyUsed()) {
            startStreaming();
        }
        current.finish();
        ClaimedFile next = prepared != null ? prepared : make(current.number + 1, false);
        if (streaming != null) {
            spares.keepMapping(current.number, current.mapping);
        } else {
            current.mapping.unmap();
        }
        prepared = null;
        current = next;
        currentSince = System.nanoTime();
        // Publish before preparing another file, so that a kill leaves at most one unpublished file.
        counters.setNewestFile(next.number);
        notifyAll();
        return next;
    }

    private ClaimedFile make(int number, boolean isAhead) throws IOException {
        Path path = QueueLayout.inPart(directory, number);
        WritableMapping kept = streaming == null ? null : spares.reuse(path);
        ClaimedFile file;
        try {
            FileCreator.UNFORCED.file(path, BLANK_HEAD, QueueLayout.HEAD_BYTES);
            appender.start(number);
        } catch (IOException | RuntimeException | InternalError e) {
            if (kept != null) {
                kept.unmap();
            }
            throw e;
        }
        file = new ClaimedFile(path, number, appender, kept, isForced());
        try {
            if (isAhead) {
                file.backWhole();
            }
            if (streaming != null) {
                file.claimWhole();
            }
            return file;
        } catch (IOException | RuntimeException | InternalError e) {
            file.mapping.unmap();
            Files.deleteIfExists(path);
            throw e;
        }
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
            Thread.ofPlatform().name("rdmo-queue").daemon().start(() -> prepareFiles(lock));
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void prepareFiles(LockFile lock) {
        try {
            while (streaming == lock) {
                long patience = QUIET_NANOS - (System.nanoTime() - currentSince);
                // The path of a file that has gone may lead to another endpoint's files.
                if (patience <= 0 || (prepared == null && (current.isGone() || !hasDiskToSpare()))) {
                    break;
                } else if (prepared == null) {
                    hasFailed = !appender.isEndIntact();
                    if (hasFailed) {
                        break;
                    }
                    prepared = make(current.number + 1, true);
                    spares.unmapDeleted();
                }
                TimeUnit.NANOSECONDS.timedWait(this, patience);
            }
        } catch (IOException | RuntimeException | InternalError | InterruptedException e) {
            // The writer will start another part, and will hit the same failure there if the cause persists.
            hasFailed = true;
        }
        if (streaming == lock) {
            stopStreaming();
        }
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

    /** Erases what follows the last batch, which must be closed. */
    synchronized void finish() {
        current.finish();
    }

    @Override
    public synchronized void close() {
        if (streaming != null) {
            stopStreaming();
            notifyAll();
        }
        appender.close();
        current.mapping.unmap();
        if (prepared != null) {
            prepared.delete();
        }
    }
}
