package io.rdmo.internal.queue;

import static net.openhft.chronicle.wire.Wires.LENGTH_MASK;
import static net.openhft.chronicle.wire.Wires.META_DATA;
import static net.openhft.chronicle.wire.Wires.NOT_COMPLETE;
import static net.openhft.chronicle.wire.Wires.SPB_HEADER_SIZE;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads an endpoint's batches in place, checked and with no gap. One thread uses it, and no call blocks that thread.
 *
 * <p>It walks Chronicle's excerpts itself: each is a 32-bit header with its length and kind, then its bytes, padded to
 * four. Chronicle's tailer opens files on the caller's thread, unmaps a batch when it moves on, and skips a missing
 * file in silence, and the engine can have none of that.
 */
public final class QueueReader implements AutoCloseable {
    private final Path directory;
    private final Counters counters;
    private final Executor chores;
    private final Runnable onFileReady;
    private final CRC32C crc = new CRC32C();

    /** Looks at a batch before the caller's cursor does, which must not be left on a bad one. */
    private final Request probe = new Request();

    /** Files that have given a batch and been left, oldest first. */
    private final Deque<QueueFile> passed = new ArrayDeque<>();

    private @Nullable QueueFile file;
    private @Nullable CompletableFuture<QueueFile> opening;
    private int number;
    private int offset;
    private long latestPosition;
    private long sequence;

    /**
     * @param position that of the first batch to read, or 0 for the start
     * @param sequence the first batch must start no later than just after this request
     * @param chores maps and unmaps files
     * @param onFileReady runs on its thread, when {@link #next} is worth calling again
     */
    public QueueReader(
            Path directory, Counters counters, long position, long sequence, Executor chores, Runnable onFileReady) {
        this.directory = directory;
        this.counters = counters;
        this.sequence = sequence;
        this.chores = chores;
        this.onFileReady = onFileReady;
        number = Math.max(1, QueueFiles.number(position));
        offset = QueueFiles.offset(position);
    }

    /**
     * Opens the next batch in the cursor, or returns false if none can be had now.
     *
     * @throws IOException if the queue is damaged or cannot be read; a later call tries the same place again
     */
    public boolean next(Request cursor) throws IOException {
        for (QueueFile current = currentFile(); current != null; current = currentFile()) {
            // Loaded before the header: once there is a newer file, a header that is still empty stays so.
            boolean isFinished = counters.newestFile() > number;
            int header = header(current);
            if (!isExcerpt(header)) {
                if (!isFinished) {
                    return false;
                }
                leave(current);
                continue;
            }
            int length = header & LENGTH_MASK;
            if (length > QueueFiles.BYTES - offset - 2 * SPB_HEADER_SIZE) {
                throw damage(current, "an excerpt cannot be " + length + " bytes long");
            }
            boolean isBatch = (header & META_DATA) == 0;
            if (isBatch) {
                openBatch(current, length, cursor);
            }
            offset = (offset + SPB_HEADER_SIZE + length + 3) & ~3;
            if (isBatch) {
                return true;
            }
        }
        return false;
    }

    /** Acquires what the writer published by storing the header, which is the whole excerpt. */
    private int header(QueueFile current) {
        return Atomics.acquireInt(current.bytes, offset);
    }

    /** Chronicle's mark for the end of a file has the flag of an incomplete excerpt too. */
    private static boolean isExcerpt(int header) {
        return header != 0 && (header & NOT_COMPLETE) == 0;
    }

    private void openBatch(QueueFile current, int length, Request cursor) throws IOException {
        int start = offset + SPB_HEADER_SIZE;
        String fault = BatchLayout.findFault(current.bytes, current.view, start, length, crc);
        if (fault != null) {
            throw damage(current, fault);
        }
        probe.open(current.bytes, start, 0);
        long first = probe.sequence();
        if (first > sequence + 1 || (first <= sequence && latestPosition != 0)) {
            throw damage(current, "the batch starts at request " + first);
        }
        latestPosition = QueueFiles.position(number, offset);
        cursor.open(current.bytes, start, latestPosition);
        sequence = cursor.lastSequence();
    }

    private IOException damage(QueueFile current, String fault) {
        return new IOException(
                current.path + " is damaged at offset " + offset + ", after request " + sequence + ": " + fault);
    }

    private @Nullable QueueFile currentFile() throws IOException {
        if (file != null || number > counters.newestFile()) {
            return file;
        }
        CompletableFuture<QueueFile> mapped = opening != null ? opening : startOpening(number);
        opening = mapped;
        if (mapped.isDone()) {
            opening = null;
            if (mapped.isCompletedExceptionally()) {
                throw new IOException(Disk.explain(mapped.exceptionNow()), mapped.exceptionNow());
            }
            file = mapped.resultNow();
        }
        return file;
    }

    private CompletableFuture<QueueFile> startOpening(int wanted) {
        CompletableFuture<QueueFile> mapped = new CompletableFuture<>();
        chores.execute(() -> {
            try {
                mapped.complete(new QueueFile(directory, wanted));
            } catch (IOException | RuntimeException e) {
                mapped.completeExceptionally(e);
            }
            onFileReady.run();
        });
        return mapped;
    }

    private void leave(QueueFile finished) {
        if (QueueFiles.number(latestPosition) == number) {
            passed.addLast(finished);
        } else {
            chores.execute(finished::unmap);
        }
        file = null;
        number++;
        offset = 0;
    }

    /** Whether every batch that has been enqueued has been read. */
    public boolean isAtEnd() {
        return file == null
                ? number > counters.newestFile()
                : number == counters.newestFile() && !isExcerpt(header(file));
    }

    /** Gives up every batch but the latest. */
    public void release() {
        while (!passed.isEmpty() && passed.getFirst().number < QueueFiles.number(latestPosition)) {
            chores.execute(passed.removeFirst()::unmap);
        }
    }

    @Override
    public void close() {
        if (file != null) {
            passed.addLast(file);
            file = null;
        }
        passed.forEach(QueueFile::unmap);
        passed.clear();
        if (opening != null) {
            var _ = opening.thenAccept(QueueFile::unmap);
            opening = null;
        }
    }
}
