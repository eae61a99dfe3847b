package io.rdmo.internal.queue;

import static net.openhft.chronicle.wire.Wires.SPB_HEADER_SIZE;

import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.store.Damage;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Finds the batches in one queue file. The worker, history and salvage all read a queue through this class, and differ
 * only in what they do about damage. One thread uses a scanner.
 */
public final class QueueScanner {
    private final QueueFile file;
    private int offset;
    private long commit;
    private long skippedBytes;

    QueueScanner(QueueFile file) {
        this.file = file;
    }

    public int offset() {
        return offset;
    }

    void moveTo(int other) {
        offset = other;
    }

    /**
     * Steps over Chronicle's excerpts until a batch starts at the offset, and loads that batch's commit word. Returns
     * false if the file has no more for now.
     */
    public boolean findBatch() throws IOException {
        for (int header = file.header(offset); QueueFile.isExcerpt(header); header = file.header(offset)) {
            if (file.isBatch(offset, header)) {
                commit = file.commit(offset);
                return true;
            }
            int next = file.skip(offset, header);
            skippedBytes += Math.min(next - offset, ClaimedFile.MAX_ZEROED_BYTES);
            offset = next;
        }
        return false;
    }

    /**
     * Searches each offset up to {@code last} for a batch, after damage has hidden the start of the next one. Opens the
     * first whole batch in the cursor, or returns false if there is none.
     */
    public boolean searchBatch(int last, BatchCursor cursor) throws IOException {
        for (; offset <= Math.min(last, file.size() - Integer.BYTES); offset += QueueFile.ALIGNMENT) {
            file.requireKnownVersion(offset);
            try {
                if (looksLikeBatch()) {
                    commit = file.commit(offset);
                    open(cursor);
                    return true;
                }
            } catch (Damage alsoDamaged) {
                // Try the next offset.
            }
        }
        return false;
    }

    /** Whether a batch may start at the offset. The test is far cheaper than the checksum, and seldom wrong. */
    private boolean looksLikeBatch() throws Damage {
        int header = file.header(offset);
        if (offset > file.size() - SPB_HEADER_SIZE - BatchLayout.HEADER_BYTES) {
            return false;
        }
        return CommitWord.isMarked(header)
                ? offset % CommitWord.BYTES == 0 && BatchLayout.isPossibleLength(file.statedLength(offset))
                : QueueFile.isData(header)
                        && file.statedLength(offset + SPB_HEADER_SIZE) == header
                        && file.version(offset) == 1;
    }

    /** The commit word of the batch that was found. */
    public long commit() {
        return commit;
    }

    /** Checks the batch that was found, and puts the cursor on its first request. */
    public void open(BatchCursor cursor) throws Damage {
        file.check(offset, commit);
        file.open(offset, commit, cursor);
    }

    /** Whether the batch that was found may still grow, in which case no batch follows it yet. */
    public boolean isGrowing() {
        return !CommitWord.isClosed(commit);
    }

    /** The offset after the closed batch that was found. Relies on the batch's length, which may be damaged. */
    public int nextOffset() throws Damage {
        return file.after(offset, commit);
    }

    /** After {@link #findBatch} has returned false: the damage that ends the excerpts early, if there is any. */
    public @Nullable Damage findBreak() {
        return file.breakAt(offset);
    }

    /** Returns roughly how many bytes of disk the scanner has skipped between batches since the last call. */
    long takeSkippedBytes() {
        long skipped = skippedBytes;
        skippedBytes = 0;
        return skipped;
    }
}
