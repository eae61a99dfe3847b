package io.rdmo.internal.queue;

import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Counters.Tail;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Adds batches to an endpoint's queue, from wherever its last writer stopped. Its one thread holds the lock. */
public final class QueueWriter implements AutoCloseable {
    private final Path directory;
    private final Counters counters;
    private final CoarseClock clock = new CoarseClock();
    private long sequence;
    private long volume;
    private long checkpoint;

    /** Null when the newest file cannot be trusted to take more. */
    private @Nullable Appender appender;

    public QueueWriter(Path directory, Counters counters) throws IOException {
        this.directory = directory;
        this.counters = counters;
        boolean closedCleanly = !counters.isOpen();
        Tail tail = closedCleanly ? counters.tail() : findTail(directory, counters);
        sequence = tail.sequence();
        volume = tail.volume();
        checkpoint = tail.checkpoint();
        counters.setTail(sequence, volume, checkpoint, tail.position());
        counters.setOpen(true);
        // A writer that died may have left half an excerpt, or Chronicle's index half made.
        Appender first = moveTo(Math.max(1, counters.newestFile() + (closedCleanly ? 0 : 1)));
        if (!first.fits(0)) {
            // Each writer leaves its name in the file, so enough of them that write no batch would overrun it.
            moveTo(first.file() + 1);
        }
    }

    /** Reads on from where the counters stop: a writer can die between a batch and its counters. */
    private static Tail findTail(Path directory, Counters counters) throws IOException {
        Tail known = counters.tail();
        Tail tail = known;
        try (QueueReader reader =
                new QueueReader(directory, counters, known.position(), known.sequence(), Runnable::run, () -> {})) {
            for (Request batch = new Request(); reader.next(batch); reader.release()) {
                batch.skipTo(Long.MAX_VALUE);
                tail = new Tail(batch.lastSequence(), batch.volumePassed(), batch.checkpoint(), batch.position());
            }
        }
        long expected = Math.max(known.sequence(), counters.appliedSequence());
        if (tail.sequence() < expected) {
            throw new IOException(directory + " is damaged: it ends at request " + tail.sequence() + " of " + expected);
        }
        return tail;
    }

    /** The last request enqueued. */
    public long sequence() {
        return sequence;
    }

    public long volume() {
        return volume;
    }

    public long checkpoint() {
        return checkpoint;
    }

    /** Does all that can fail for a batch of that length. After a failure nothing has changed, and it may be retried. */
    public void reserve(int length) throws IOException {
        Appender current = appender;
        if (current == null || !current.fits(length)) {
            current = moveTo(counters.newestFile() + 1);
        }
        current.reserve(length);
    }

    /** Enqueues a batch for which there is a {@link #reserve}. */
    public void write(BatchWriter batch, long told, long newCheckpoint) {
        batch.seal(sequence + 1, clock.millis(), volume, told, newCheckpoint);
        long position;
        try {
            position = Objects.requireNonNull(appender)
                    .write(batch.buffer().segment().address(), batch.length());
        } finally {
            Reference.reachabilityFence(batch);
        }
        sequence += batch.count();
        volume += batch.length();
        checkpoint = newCheckpoint;
        counters.setTail(sequence, volume, checkpoint, position);
    }

    private Appender moveTo(int file) throws IOException {
        // A channel that Chronicle opens would close itself on an interrupt that came earlier.
        boolean interrupted = Thread.interrupted();
        try {
            if (appender == null) {
                // No reader has been told of it, so it holds no batch.
                Files.deleteIfExists(QueueFiles.path(directory, counters.newestFile() + 1));
                appender = new Appender(directory, file);
            }
            appender.start(file);
            counters.setNewestFile(file);
            return appender;
        } catch (IOException | RuntimeException | InternalError e) {
            abandon();
            throw new IOException("cannot start " + QueueFiles.path(directory, file) + ": " + Disk.explain(e), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Stops as if this process had died, so that the next writer finds the end of the queue for itself. */
    public void abandon() {
        Appender last = appender;
        appender = null;
        if (last != null) {
            last.close();
        }
    }

    @Override
    public void close() {
        if (appender != null) {
            abandon();
            counters.setOpen(false);
        }
    }
}
