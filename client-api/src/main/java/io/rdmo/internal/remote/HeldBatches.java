package io.rdmo.internal.remote;

import static io.rdmo.internal.memory.Layouts.I32;

import io.rdmo.internal.link.PagedBuffer;
import io.rdmo.internal.protocol.BatchFrames;
import java.lang.foreign.MemorySegment;
import java.util.function.IntPredicate;

/**
 * The batches that a writer holds until the worker has queued them, oldest first. A batch never moves, so a link can
 * send it from here. Each entry is a u32 length, a u32 type of frame, and the batch. Guarded by its {@link Channel}.
 */
final class HeldBatches implements AutoCloseable {
    private static final int ENTRY_HEADER_BYTES = 8;

    /** More than all entries together, so once the oldest starts beyond this, any newer ones fit before it. */
    private static final int LAP_BYTES = BatchFrames.MAX_HELD_BYTES / 4 * 5;

    private static final int NONE = -1;

    /** Holds two laps, or the largest batch. */
    private final PagedBuffer buffer = new PagedBuffer(16 << 20);

    private int oldest;
    private int firstUnsent;
    private int end;

    /** Where the entries stop, to go on at offset 0. */
    private int wrap = NONE;

    private int count;
    private int unsent;

    boolean isEmpty() {
        return count == 0;
    }

    boolean hasUnsent() {
        return unsent > 0;
    }

    MemorySegment bytes() {
        return buffer.segment();
    }

    /** Adds a batch for the caller to fill, and returns the batch's offset. Every other method takes such an offset. */
    int add(int type, int length) {
        if (count == 0) {
            oldest = 0;
            end = 0;
            wrap = NONE;
        } else if (wrap == NONE && oldest >= LAP_BYTES) {
            wrap = end;
            end = 0;
        }
        int entry = end;
        int entryEnd = entry + ENTRY_HEADER_BYTES + length;
        if (wrap != NONE && entryEnd > oldest) {
            throw new IllegalStateException("the writer holds more than its limit");
        }
        buffer.ensure(entryEnd);
        bytes().set(I32, entry, length);
        bytes().set(I32, entry + 4L, type);
        end = entryEnd;
        firstUnsent = unsent++ == 0 ? entry : firstUnsent;
        count++;
        return entry + ENTRY_HEADER_BYTES;
    }

    int length(int batch) {
        return bytes().get(I32, (long) batch - ENTRY_HEADER_BYTES);
    }

    int type(int batch) {
        return bytes().get(I32, batch - 4L);
    }

    int oldest() {
        return oldest + ENTRY_HEADER_BYTES;
    }

    private int after(int entry) {
        int next = entry + ENTRY_HEADER_BYTES + length(entry + ENTRY_HEADER_BYTES);
        return next == wrap ? 0 : next;
    }

    /** Returns the oldest batch that has not been sent, which from now on counts as sent. */
    int takeUnsent() {
        int entry = firstUnsent;
        firstUnsent = after(entry);
        unsent--;
        return entry + ENTRY_HEADER_BYTES;
    }

    /** Makes every batch count as unsent. */
    void rewind() {
        firstUnsent = oldest;
        unsent = count;
    }

    void removeOldest() {
        oldest = after(oldest);
        wrap = oldest == 0 ? NONE : wrap;
        if (unsent > --count) {
            rewind();
        }
    }

    /** Keeps the oldest batches for as long as they pass the test, and drops all the rest. */
    void keepWhile(IntPredicate isKept) {
        int entry = oldest;
        int kept = 0;
        for (; kept < count && isKept.test(entry + ENTRY_HEADER_BYTES); kept++) {
            end = entry + ENTRY_HEADER_BYTES + length(entry + ENTRY_HEADER_BYTES);
            entry = after(entry);
        }
        wrap = end > oldest ? NONE : wrap;
        unsent = Math.max(0, unsent - (count - kept));
        count = kept;
    }

    /** Frees the memory, and drops the batches. */
    @Override
    public void close() {
        count = 0;
        unsent = 0;
        buffer.close();
    }
}
