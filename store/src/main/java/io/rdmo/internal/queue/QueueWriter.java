package io.rdmo.internal.queue;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.os.Ticker;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Counters.Tail;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Appends batches to an endpoint's queue, from where the last writer stopped. One thread uses it, and holds the lock.
 *
 * <p>The writer gives each batch its place in the mapped file before the batch is built. A batch of single calls stays
 * open, and grows with each further call for a few milliseconds at most.
 */
public final class QueueWriter implements BatchWriter.Placement, AutoCloseable {
    /** Writing to a removed file raises no error, so the path is checked this often. Every call would be too slow. */
    private static final long PATH_CHECK_NANOS = 100_000;

    /** After this many calls within one path check's interval, calls use the {@link Ticker} and read no clock. */
    private static final int CALLS_OF_A_STREAM = 32;

    private final EndpointStore endpoint;
    private final FileWatch folder;
    private final FileWatch locks;
    private final Counters counters;
    final Counters.TailWriter tail;
    private final long id;
    private final String writer;
    private final CoarseClock clock = new CoarseClock();

    // For a batch that comes over a link.
    private final MemorySegment receivedWord = MemorySegment.ofArray(new byte[CommitWord.BYTES]);
    private final BatchCursor received = new BatchCursor();
    private final CRC32C crc = new CRC32C();

    private long pathCheckedAt;
    private long sequence;
    private long volume;
    private long checkpoint;

    /** Slightly more than the length of the last batch that did not grow: the estimate for the next batch. */
    private int expectedLength;

    // Both are null when the newest file cannot be trusted to take more.
    private @Nullable QueuePart part;
    private @Nullable ClaimedFile file;

    // The state of the growing batch. The length is 0 if no batch is growing.
    private int growingLength;
    int salt;
    long commitAddress;
    long commit;

    private int callsSincePathCheck;
    long tick = Ticker.NONE;

    /** @param writer the process that sends the batches, as {@code PID@HOST}, which each queue file records */
    public QueueWriter(EndpointStore endpoint, Counters counters, String writer) throws IOException {
        this.writer = writer;
        this.endpoint = endpoint;
        folder = endpoint.watch();
        locks = new FileWatch(endpoint.target().locks());
        this.counters = counters;
        id = counters.id();
        QueueRecovery.repair(endpoint, counters);
        Tail end = counters.tail();
        sequence = end.sequence();
        volume = end.volume();
        checkpoint = end.checkpoint();
        tail = counters.tailWriter();
        if (counters.newestFile() > Position.file(end.end())) {
            // The last writer put no batch in that part, so history would never count the part or make it expire.
            Disk.deleteTree(QueueLayout.part(endpoint.queue(), counters.newestFile()));
        }
        counters.setOpen(true);
        startFile();
    }

    /** The sequence of the last request enqueued. */
    public long sequence() {
        return sequence;
    }

    public long volume() {
        return volume;
    }

    public long checkpoint() {
        return checkpoint;
    }

    @Override
    public void place(BatchWriter batch, int bytes) {
        try {
            ClaimedFile current = reserve(Math.max(bytes, expectedLength));
            batch.moveTo(current.mapping.bytes(), current.mapping.view(), current.offset(), current.room());
        } catch (IOException | UncheckedIOException | InternalError e) {
            // The batch is built in its own buffer instead. Committing it reports the failure, if that persists.
            expectedLength = 0;
        }
    }

    /**
     * Does everything that can fail for a batch that will have that length, and leaves the batch in place in the file.
     * A failure changes nothing, so the call may be retried.
     */
    public void reserve(BatchWriter batch, int length) throws IOException {
        if (batch.isInPlace()) {
            if (!mustLeave(Objects.requireNonNull(file))) {
                return;
            }
            batch.moveToBuffer();
            finishPart();
        }
        ClaimedFile current = reserve(length + BatchLayout.RECORD_HEADER_BYTES);
        batch.moveTo(current.mapping.bytes(), current.mapping.view(), current.offset(), current.room());
    }

    /** Does everything that can fail for a batch of that length that arrives over a link. */
    public void reserveSealed(int length) throws IOException {
        reserve(length);
    }

    private ClaimedFile reserve(int length) throws IOException {
        ClaimedFile current = file;
        if (current != null && (!current.isIntact() || mustLeave(current))) {
            finishPart();
            current = null;
        }
        if (current != null && current.room() >= length) {
            return current;
        }
        // Clear any pending interrupt, which would close a channel that Chronicle opens.
        boolean interrupted = Thread.interrupted();
        try {
            if (current == null || !current.reserve(length)) {
                current = startFile();
                if (!current.reserve(length)) {
                    throw new Damage("a new file in " + endpoint.queue() + " was damaged at once");
                }
            }
            return current;
        } catch (RuntimeException | InternalError e) {
            abandon();
            throw new IOException("cannot write to " + endpoint.queue() + ": " + Failures.explain(e), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean mustLeave(ClaimedFile current) {
        // Another writer may have taken over, which is possible only if the lock file was removed.
        if (current.number <= counters.condemnedFile() || current.number != counters.newestFile()) {
            return true;
        }
        long now = System.nanoTime();
        if (now - pathCheckedAt < PATH_CHECK_NANOS) {
            return false;
        }
        pathCheckedAt = now;
        // If the lock file is gone, a worker thinks that the endpoint has no writer, and may stop polling it.
        return current.isGone() || locks.isGone();
    }

    /** Throws if the endpoint's files are no longer at their path, since no worker would find their batches. */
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

    /** Enqueues a batch that has been reserved. */
    public void write(BatchWriter batch, long told, long newCheckpoint) {
        if (!batch.isInPlace() || !Objects.requireNonNull(file).isIntact()) {
            throw new IllegalStateException("the queue's file was damaged under the batch");
        }
        long word = batch.sealInPlace(sequence + 1, clock.millis(), volume, told, newCheckpoint);
        publishSealed(salted(word), batch.length(), sequence + batch.count(), newCheckpoint);
    }

    /** Stores part of a batch from a link, at that offset within the batch. The commit word is held back. */
    public void receive(int offset, MemorySegment source, long start, int length) {
        ClaimedFile current = Objects.requireNonNull(file);
        Objects.checkFromIndexSize(offset, length, current.room());
        int held = Math.clamp(CommitWord.BYTES - offset, 0, length);
        if (held > 0) {
            MemorySegment.copy(source, start, receivedWord, offset, held);
        }
        MemorySegment.copy(
                source, start + held, current.mapping.bytes(), (long) current.offset() + offset + held, length - held);
        Faults.surface();
    }

    /** The place of that part of a batch from a link, or null if the part has some of the commit word. */
    public @Nullable MemorySegment placeOfReceived(int offset, int length) {
        ClaimedFile current = Objects.requireNonNull(file);
        Objects.checkFromIndexSize(offset, length, current.room());
        return offset < CommitWord.BYTES
                ? null
                : current.mapping.bytes().asSlice((long) current.offset() + offset, length);
    }

    /** Returns a cursor on the batch that has been received, or throws if the batch is not whole. */
    public BatchCursor checkReceived(int length) throws IOException {
        WritableMapping mapping = Objects.requireNonNull(file).mapping;
        int start = Objects.requireNonNull(file).offset();
        // The last bytes have just been stored, so the file reaches that far, as the checksum needs.
        String fault =
                BatchLayout.findFault(receivedWord.get(I64, 0), mapping.bytes(), mapping.view(), start, length, crc);
        if (fault != null) {
            throw new IOException(fault);
        }
        received.open(mapping.bytes(), start, 0);
        return received;
    }

    /** Enqueues the batch that has passed {@link #checkReceived}. Its sequences must follow the last batch's. */
    public void writeReceived(int length, FreshBatches fresh) {
        ClaimedFile current = Objects.requireNonNull(file);
        long word = salted(receivedWord.get(I64, 0));
        fresh.add(salt, word, current.mapping.bytes(), current.offset(), current.offset() + length);
        publishSealed(word, length, received.lastSequence(), received.checkpoint());
    }

    private long salted(long word) {
        salt = CommitWord.salt(id, position(Objects.requireNonNull(file)));
        return CommitWord.salted(word, salt);
    }

    private void publishSealed(long word, int length, long lastSequence, long newCheckpoint) {
        ClaimedFile current = Objects.requireNonNull(file);
        current.close(word, length);
        sequence = lastSequence;
        volume += length;
        checkpoint = newCheckpoint;
        expectedLength = length + Claim.OVERHEAD_BYTES;
        tail.grow(sequence, volume);
        tail.setEnd(checkpoint, position(current));
        Faults.surface();
    }

    private static long position(ClaimedFile current) {
        return Position.of(current.number, current.offset());
    }

    /** Enqueues a reserved batch of one call, which may then {@link #grow} by up to that many bytes. */
    public void startGrowing(BatchWriter batch, long told, long mostBytes) {
        ClaimedFile current = Objects.requireNonNull(file);
        salt = CommitWord.salt(id, position(current));
        commitAddress = current.commitAddress();
        expectedLength = 0;
        batch.startGrowing(sequence + 1, clock.millis(), volume, told, checkpoint, mostBytes);
        grow(batch);
        tail.setEnd(checkpoint, position(current));
    }

    /** Whether the next call may join the growing batch. If not, a new batch is timed and checked for the call. */
    public boolean mayGrow() {
        return Ticker.isCurrent(tick) || isPathFresh();
    }

    private boolean isPathFresh() {
        if (System.nanoTime() - pathCheckedAt >= PATH_CHECK_NANOS) {
            callsSincePathCheck = 0;
            return false;
        }
        if (++callsSincePathCheck >= CALLS_OF_A_STREAM) {
            callsSincePathCheck = 0;
            tick = Ticker.watch();
        }
        return true;
    }

    /** Enqueues the call that has been added to the growing batch. */
    public void grow(BatchWriter batch) {
        commit = batch.grow(salt);
        // Readers acquire the word, and then read the bytes that it counts.
        RawMemory.releaseLong(commitAddress, commit);
        volume += batch.length() - growingLength;
        growingLength = batch.length();
        tail.grow(++sequence, volume);
    }

    /** Counts the calls that an {@link OpenRun} has added to the growing batch, and has published with that word. */
    void countGrowth(int requests, int bytes, long word) {
        commit = word;
        sequence += requests;
        volume += bytes;
        growingLength += bytes;
    }

    /** Enqueues the flush that has been added to the growing batch, which then takes no more. */
    public void growAndClose(BatchWriter batch) {
        ClaimedFile current = Objects.requireNonNull(file);
        current.close(CommitWord.closed(batch.grow(salt)), batch.length());
        volume += batch.length() - growingLength;
        growingLength = 0;
        tail.grow(++sequence, volume);
        tail.setEnd(checkpoint, position(current));
    }

    @Override
    public void endGrowth() {
        int length = growingLength;
        growingLength = 0;
        if (length != 0 && file != null) {
            try {
                file.notePublished(commit);
                if (file.isIntact()) {
                    file.close(CommitWord.closed(commit), length);
                    Faults.surface();
                    return;
                }
            } catch (InternalError cutShort) {
                // The next batch starts another file.
            }
            file.passOver(length);
            finishPart();
        }
    }

    private ClaimedFile startFile() throws IOException {
        requirePresent();
        boolean interrupted = Thread.interrupted();
        try {
            ClaimedFile next = part == null ? null : part.advance();
            if (next == null) {
                finishPart();
                part = new QueuePart(endpoint, counters, counters.newestFile() + 1, writer);
                next = part.start();
            }
            file = next;
            return next;
        } catch (IOException | RuntimeException | InternalError e) {
            abandon();
            throw new IOException("cannot start a file in " + endpoint.queue() + ": " + Failures.explain(e), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Whether another thread has yet to finish the pages or the file that this writer has asked for. */
    public boolean isPreparing() {
        return part != null && part.isPreparing();
    }

    private void finishPart() {
        try {
            if (part != null) {
                part.finish();
            }
        } catch (InternalError cutShort) {
            // The file was truncated, and the missing bytes need no erasing.
        } finally {
            abandon();
        }
    }

    /** Stops as if this process had died, so that the next writer finds the end of the queue for itself. */
    public void abandon() {
        QueuePart last = part;
        part = null;
        file = null;
        if (last != null) {
            last.close();
        }
    }

    @Override
    public void close() {
        endGrowth();
        if (file != null) {
            int number = file.number;
            finishPart();
            if (counters.newestFile() == number) {
                counters.setOpen(false);
            }
        }
    }
}
