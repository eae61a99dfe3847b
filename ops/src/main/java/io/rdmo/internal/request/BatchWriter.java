package io.rdmo.internal.request;

import static io.rdmo.internal.request.BatchLayout.RECORD_HEADER_BYTES;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RawMemory;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Builds one batch at a time, for one thread, and gives it its header and checksum.
 *
 * <p>A batch is built in the queue itself, at a place from its {@link Placement}, or else in a private buffer. Finish a
 * batch with {@link #seal}, or with {@link #startGrowing} to let later single calls join the batch.
 */
@SuppressWarnings("ReferenceEquality") // Two views are the same only if they are one object.
public final class BatchWriter extends RecordWriter implements AutoCloseable {
    /** The queue in which batches are built. */
    public interface Placement {
        /** May call {@link #moveTo}, to give an empty batch a place of at least that many bytes. */
        void place(BatchWriter batch, int bytes);

        /** Closes the batch that has been growing. */
        void endGrowth();
    }

    private final @Nullable Placement placement;
    private final CRC32C crc = new CRC32C();

    /** The bytes of a growing batch that are not yet in the checksum, as a duplicate of {@link #unsummedOf}. */
    private ByteBuffer unsummed = view;

    private @Nullable ByteBuffer unsummedOf;

    @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping a load.
    private long lastWord;

    /** Creates a writer that builds every batch in its private buffer. */
    public BatchWriter() {
        this(null);
    }

    public BatchWriter(@Nullable Placement placement) {
        this.placement = placement;
    }

    @Override
    void findPlace(int bytes) {
        if (placement != null) {
            placement.place(this, bytes);
        }
    }

    /** Finishes a batch in the private buffer, for a link. The batch is the first {@link #length} of {@link #bytes}. */
    public void seal(long firstSequence, long timeMillis, long volumeBefore, long told, long checkpoint) {
        long word = sealInPlace(firstSequence, timeMillis, volumeBefore, told, checkpoint);
        putLong(0, word);
    }

    /** Finishes the batch except for storing its commit word, and returns that word unsalted. */
    public long sealInPlace(long firstSequence, long timeMillis, long volumeBefore, long told, long checkpoint) {
        closeRecord();
        writeHeader(firstSequence, timeMillis, volumeBefore, told, checkpoint);
        return CommitWord.sealed(checksum(CommitWord.BYTES));
    }

    /** Does what {@link #seal} does, for a batch whose bytes at {@code place} are still in {@code lent}. */
    public void sealAround(
            long firstSequence,
            long timeMillis,
            long volumeBefore,
            long told,
            long checkpoint,
            int place,
            ByteBuffer lent) {
        closeRecord();
        writeHeader(firstSequence, timeMillis, volumeBefore, told, checkpoint);
        int after = place + lent.remaining();
        BatchLayout.checksum(view, CommitWord.BYTES, place, crc);
        crc.update(lent);
        putLong(0, CommitWord.sealed(checksum(after)));
    }

    private void writeHeader(long firstSequence, long timeMillis, long volumeBefore, long told, long checkpoint) {
        if (capacity == 0) {
            makeRoom(0, false);
        }
        // Fault here if the file was truncated since the last request: a fault in the checksum would kill the process.
        lastWord = RawMemory.getLong(address + end - Long.BYTES);
        putLong(BatchLayout.LENGTH, (long) count << Integer.SIZE | end);
        putLong(BatchLayout.FIRST_SEQUENCE, firstSequence);
        putLong(BatchLayout.TIME, timeMillis);
        putLong(BatchLayout.VOLUME, volumeBefore + end);
        putLong(BatchLayout.TOLD, told);
        putLong(BatchLayout.CHECKPOINT, checkpoint);
        crc.reset();
    }

    /** Sums the stored bytes, and not the caller's payload, which another thread may be changing. */
    private int checksum(int from) {
        Faults.surface();
        return BatchLayout.checksum(view, start + from, start + end, crc);
    }

    /** Finishes a batch of one call, which may grow by up to {@code mostBytes}. {@link #grow} gives its commit word. */
    public void startGrowing(
            long firstSequence, long timeMillis, long volumeBefore, long told, long checkpoint, long mostBytes) {
        writeHeader(firstSequence, timeMillis, volumeBefore, told, checkpoint);
        firstEnd = end;
        firstCount = count;
        if (unsummedOf != view) {
            unsummedOf = view;
            unsummed = view.duplicate();
        }
        unsummed.clear().position(start + CommitWord.BYTES);
        capacity = Math.min(capacity, end + Math.clamp(mostBytes, RECORD_HEADER_BYTES, CommitWord.MAX_ADDED_BYTES));
    }

    /** Returns the commit word that publishes the call that has just been added. */
    public long grow(int salt) {
        finishRecord();
        publishedCount = count;
        Faults.surface();
        // Each update leaves the view's position at its limit, where the next call's bytes start.
        crc.update(unsummed.limit(start + end));
        return CommitWord.of(end - firstEnd, count - firstCount, (int) crc.getValue(), salt);
    }

    /** A growing batch's checksum. A caller that adds to the open run directly updates it from {@link #unsummed}. */
    public CRC32C runningChecksum() {
        return crc;
    }

    /** A view whose position is the end of a growing batch. */
    public ByteBuffer unsummed() {
        return unsummed;
    }

    @Override
    public void endGrowth() {
        if (isGrowing()) {
            Objects.requireNonNull(placement).endGrowth();
            clear();
        }
    }

    /** Frees the buffer. Adding or sealing afterwards throws. */
    @Override
    public void close() {
        buffer.close();
        clear();
    }
}
