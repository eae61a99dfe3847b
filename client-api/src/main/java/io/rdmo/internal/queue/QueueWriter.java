package io.rdmo.internal.queue;

import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Counters.Tail;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Adds batches to an endpoint's queue, from wherever its last writer stopped. Its one thread holds the lock. */
public final class QueueWriter implements AutoCloseable {
    /** Writing to a removed file raises no error, and a look at its path for every batch would cost more than the batch. */
    private static final long PATH_CHECK_NANOS = 100_000;

    private final EndpointStore endpoint;
    private final FileWatch folder;
    private final FileWatch locks;
    private final Path directory;
    private final Counters counters;
    private final String writer;
    private final CoarseClock clock = new CoarseClock();
    private long pathCheckedAt;
    private long sequence;
    private long volume;
    private long checkpoint;

    /** Null when the newest file cannot be trusted to take more. */
    private @Nullable Appender appender;

    /** The queue's files name the writer, which is the process whose batches they hold, as {@code PID@HOST}. */
    public QueueWriter(EndpointStore endpoint, Counters counters, String writer) throws IOException {
        this.writer = writer;
        this.endpoint = endpoint;
        folder = endpoint.watch();
        locks = new FileWatch(endpoint.target().locks());
        directory = endpoint.queue();
        this.counters = counters;
        QueueEnd.mend(endpoint, counters);
        Tail tail = counters.tail();
        sequence = tail.sequence();
        volume = tail.volume();
        checkpoint = tail.checkpoint();
        if (counters.newestFile() > Position.file(tail.end())) {
            // Its writer wrote no batch, so no history would ever count it or make it expire.
            Disk.deleteTree(QueueFiles.part(directory, counters.newestFile()));
        }
        counters.setOpen(true);
        startFile();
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
        if (current != null
                && (current.file() <= counters.condemnedFile() || !current.isEndIntact() || hasLostFile(current))) {
            abandon();
            current = null;
        }
        if (current == null || !current.fits(length)) {
            current = startFile();
        }
        current.reserve(length);
    }

    private boolean hasLostFile(Appender current) {
        // Another writer has come in, which only the removal of the file of locks allows.
        if (counters.newestFile() != current.file()) {
            return true;
        }
        long now = System.nanoTime();
        if (now - pathCheckedAt < PATH_CHECK_NANOS) {
            return false;
        }
        pathCheckedAt = now;
        return current.isFileGone();
    }

    /** Throws if the endpoint's files are no longer at their path, where no worker will find what they hold. */
    public void requirePresent() throws Gone {
        if (folder.isGone()) {
            endpoint.target().requirePresent();
            throw new Gone("the folder of " + endpoint + " has been removed, moved or replaced since it was opened");
        } else if (locks.isGone()) {
            endpoint.target().requirePresent();
            throw new Gone(endpoint + " has lost its lock, since "
                    + endpoint.target().locks() + " was removed: open it again");
        }
    }

    /** Enqueues a batch for which there is a {@link #reserve}. */
    public void write(BatchWriter batch, long told, long newCheckpoint) {
        batch.seal(sequence + 1, clock.millis(), volume, told, newCheckpoint);
        writeSealed(batch.buffer().segment(), 0, batch.length(), sequence + batch.count(), newCheckpoint);
    }

    /** Likewise for one that is sealed already, and follows the last. */
    public void writeSealed(MemorySegment bytes, long start, int length, long lastSequence, long newCheckpoint) {
        long end;
        try {
            end = Objects.requireNonNull(appender).write(bytes.address() + start, length);
        } finally {
            Reference.reachabilityFence(bytes);
        }
        sequence = lastSequence;
        volume += length;
        checkpoint = newCheckpoint;
        counters.setTail(sequence, volume, checkpoint, end);
    }

    private Appender startFile() throws IOException {
        requirePresent();
        int file = counters.newestFile() + 1;
        // A channel that Chronicle opens would close itself on an interrupt that came earlier.
        boolean interrupted = Thread.interrupted();
        try {
            if (appender == null) {
                appender = new Appender(directory, file, writer);
            }
            appender.start(file);
            counters.setNewestFile(file);
            return appender;
        } catch (IOException | RuntimeException | InternalError e) {
            abandon();
            throw new IOException("cannot start a file in " + directory + ": " + Failures.explain(e), e);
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
            int file = appender.file();
            appender.stop();
            abandon();
            if (counters.newestFile() == file) {
                counters.setOpen(false);
            }
        }
    }
}
