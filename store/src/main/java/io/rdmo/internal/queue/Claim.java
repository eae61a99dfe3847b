package io.rdmo.internal.queue;

import io.rdmo.internal.os.Holes;
import io.rdmo.internal.request.CommitWord;
import java.nio.file.Path;

/**
 * A data excerpt that a writer has claimed from Chronicle, and fills with batches. Readers find the batches by their
 * commit words alone, so the excerpt's start may have become a hole.
 *
 * <pre>
 *  0  u32 Chronicle's header, with the excerpt's length
 *  4  u32 the version, with every bit inverted
 *  8  u32 the version of its batches
 *     from the next multiple of 8: batches, each padded with zeros to a multiple of 8
 *     then zero, until another batch is there; or the header of a metadata excerpt that covers the rest
 * </pre>
 *
 * An empty claim of 16 bytes follows each claim.
 *
 * @param first the offset of the first batch in the file
 * @param end the offset after the excerpt
 */
record Claim(int first, int end) {
    static final int INVERTED_VERSION = 4;
    static final int VERSION = 8;

    /** The most that a claim needs besides its batches, including the empty claim and the end mark after it. */
    static final int OVERHEAD_BYTES = 64;

    static int padded(int offset) {
        return (offset + Long.BYTES - 1) & -Long.BYTES;
    }

    static int firstBatch(int header) {
        return padded(header + VERSION + Integer.BYTES);
    }

    /** Whether a batch of that length fits at that offset, with the word after it. */
    boolean fits(int offset, int length) {
        return padded(offset + length) + CommitWord.BYTES <= end;
    }

    /** Erases the part of this claim that lies at or after that offset of the file. */
    void erase(Path file, int from) {
        Holes.punch(file, Math.max(first, from), end);
    }
}
