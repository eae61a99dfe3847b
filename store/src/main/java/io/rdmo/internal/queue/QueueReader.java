package io.rdmo.internal.queue;

import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Reads an endpoint's batches in place, and checks that each is whole and that no sequence is missing. One thread uses
 * a reader, and only {@link #force} blocks that thread.
 *
 * <p>Unreadable bytes are at first only a <i>suspect</i>, and the reader goes on in the next file. If the sequences
 * continue there, the suspect held no enqueued request, like the torn end of a file after a power cut.
 */
public final class QueueReader implements AutoCloseable {
    /** Limits polls of a growing batch: each takes the writer's cache line, and a busy writer always has more. */
    private static final int MAX_LOOKS_AT_GROWTH = 2;

    private final Path directory;
    private final Counters counters;
    private final ReaderMappings files;
    private final Queue<Gap> gaps = new ArrayDeque<>();

    /** Inspects each batch first, so that the caller's cursor is never left on a bad batch. */
    private final BatchCursor probe = new BatchCursor();

    private @Nullable FreshBatches fresh;
    private int number;
    private int offset;
    private @Nullable Damage suspect;

    // The reader's state after the latest batch.
    private boolean hasRead;
    private long lastRead;
    private int latestOffset;
    private long latestCommit;
    private long end;
    private long bytesEnd;
    private long sequence;
    private long volume;

    /** The position of the latest batch if that batch may grow, or 0. */
    private long growing;

    private int looksAtGrowth;
    private long skippedBytes;

    /**
     * @param from its position is that of the first batch, which starts no later than just after its sequence
     * @param chores maps and unmaps files
     * @param onFileReady runs on the thread of {@code chores}, when {@link #next} is worth calling again
     */
    public QueueReader(Path directory, Counters counters, Progress from, Executor chores, Runnable onFileReady) {
        this.directory = directory;
        this.counters = counters;
        files = new ReaderMappings(directory, counters.id(), chores, onFileReady);
        startAt(from);
    }

    /** Creates a reader that maps files on the calling thread, so {@link #next} returns false only at the end. */
    public static QueueReader blocking(EndpointStore endpoint, Counters counters, Progress from) throws IOException {
        QueueReader reader = new QueueReader(endpoint.queue(), counters, from, Runnable::run, () -> {});
        reader.setGaps(endpoint.gaps().read());
        return reader;
    }

    /** Skips the checksums of the batches that this process has only just checked. */
    public void trust(FreshBatches checked) {
        fresh = checked;
    }

    /** Jumps to that progress if it lies ahead, as it may after a recovery. The skipped batches may have expired. */
    public void catchUp(Progress progress) {
        if (progress.sequence > sequence || progress.volume > volume) {
            startAt(progress);
        }
    }

    /** Goes to the batch at that progress. To go back, call this before the first {@link #next}. */
    public void startAt(Progress from) {
        hasRead = false;
        growing = 0;
        sequence = from.sequence;
        volume = from.volume;
        end = Math.max(Math.max(from.position, counters.historyStart()), Position.of(1, 0));
        bytesEnd = end;
        moveTo(end);
    }

    /** Sets the endpoint's recorded gaps. {@link #next} returns each gap in place of the batches that it covers. */
    public void setGaps(List<Gap> recorded) {
        gaps.clear();
        // Gaps are recorded in order of discovery, which need not be their order in the queue.
        recorded.stream()
                .filter(gap -> gap.resume() != 0)
                .sorted(Comparator.comparingLong(Gap::volumeBefore))
                .forEach(gaps::add);
    }

    /**
     * Opens the next batch in the cursor, or returns false if no batch is available now. If the latest batch has grown,
     * extends the cursor over the new requests instead; the cursor must still be on that batch.
     *
     * @throws IOException if the batch is damaged or cannot be read; a later call tries the batch again
     */
    public boolean next(BatchCursor cursor) throws IOException {
        while (isAtGap()) {
            if (jump(gaps.remove(), cursor)) {
                return true;
            }
        }
        while (true) {
            try {
                if (nextInFiles(cursor)) {
                    return true;
                }
                break;
            } catch (Damage damage) {
                suspect = suspect == null ? damage : suspect;
                moveTo(Position.of(number + 1, 0));
            }
        }
        if (suspect != null) {
            checkEnd();
        }
        return false;
    }

    private boolean isAtGap() {
        return !gaps.isEmpty() && gaps.element().volumeBefore() <= volume;
    }

    private boolean nextInFiles(BatchCursor cursor) throws IOException {
        for (QueueFile file = currentFile(); file != null; file = currentFile()) {
            // Loaded before the header: once there is a newer file, a header that is still empty stays so.
            boolean isFinished = counters.newestFile() > number;
            if (Position.of(number, offset) == growing) {
                if (looksAtGrowth == MAX_LOOKS_AT_GROWTH) {
                    looksAtGrowth = 0;
                    break;
                }
                long commit = file.commit(offset);
                if (commit != latestCommit) {
                    if (grow(file, commit, cursor)) {
                        return true;
                    }
                } else if (isFinished) {
                    moveTo(Position.of(number + 1, 0));
                } else {
                    break;
                }
                continue;
            }
            QueueScanner scanner = file.scanFrom(offset);
            boolean isFound = scanner.findBatch();
            offset = scanner.offset();
            skippedBytes += scanner.takeSkippedBytes();
            if (isFound) {
                if (open(file, scanner, cursor)) {
                    return true;
                }
            } else if (isFinished) {
                suspect = suspect != null ? suspect : scanner.findBreak();
                moveTo(Position.of(number + 1, 0));
            } else {
                break;
            }
        }
        return false;
    }

    /** Opens the batch that the scanner found, or steps over that batch as a suspect and returns false. */
    private boolean open(QueueFile file, QueueScanner scanner, BatchCursor cursor) throws IOException {
        int after = scanner.nextOffset();
        try {
            if (fresh != null && !scanner.isGrowing()) {
                file.checkUnlessFresh(offset, scanner.commit(), fresh);
            } else {
                file.check(offset, scanner.commit());
            }
        } catch (Damage damage) {
            // A reader starts on the last batch that has run, and needs that batch only if part of it has yet to run.
            if (hasRead || Position.of(number, offset) != end || scanner.isGrowing()) {
                throw damage;
            }
            suspect = damage;
            offset = after;
            return false;
        }
        file.open(offset, scanner.commit(), probe);
        long first = probe.sequence();
        if (first > sequence + 1 || (first <= lastRead && hasRead)) {
            throw endsEarly();
        }
        file.open(offset, scanner.commit(), cursor);
        passed(cursor);
        reached(file, scanner.commit());
        return true;
    }

    /** Extends the cursor over the batch's new requests. Returns false if the batch has only been closed. */
    @SuppressWarnings("ReferenceEquality")
    private boolean grow(QueueFile file, long commit, BatchCursor cursor) throws IOException {
        file.check(offset, commit);
        int addedBytes = CommitWord.addedBytes(commit) - CommitWord.addedBytes(latestCommit);
        int addedRequests = CommitWord.addedRequests(commit) - CommitWord.addedRequests(latestCommit);
        if (addedBytes < 0 || addedRequests < 0 || !CommitWord.isMarked((int) commit)) {
            throw file.damage(offset, "a batch has shrunk");
        }
        if (file == files.latest()) {
            cursor.grow(addedBytes, addedRequests);
        } else {
            // The file has been mapped anew since the cursor was opened.
            long next = cursor.sequence();
            file.open(offset, commit, cursor);
            cursor.skipTo(next);
        }
        passed(cursor);
        reached(file, commit);
        return addedRequests > 0;
    }

    /** Moves past the batch at the offset, or stays there if the batch may grow. */
    private void reached(QueueFile file, long commit) throws Damage {
        files.pin(file);
        latestOffset = offset;
        latestCommit = commit;
        bytesEnd = Position.of(number, file.end(offset, commit));
        if (CommitWord.isClosed(commit)) {
            offset = file.after(offset, commit);
            skippedBytes += offset - Position.offset(bytesEnd);
            growing = 0;
            looksAtGrowth = 0;
        } else {
            growing = Position.of(number, offset);
            looksAtGrowth++;
        }
        end = Position.of(number, offset);
    }

    private boolean jump(Gap gap, BatchCursor cursor) {
        if (gap.resume() > end) {
            end = gap.resume();
            bytesEnd = end;
            suspect = null;
            moveTo(end);
        }
        if (gap.volumeAfter() <= volume) {
            return false;
        }
        cursor.openGap(gap.firstSequence(), gap.lastSequence(), gap.volumeAfter(), gap.resume());
        latestOffset = 0;
        passed(cursor);
        // A gap that reaches to the tail resumes at the last batch, if that batch was growing.
        hasRead = false;
        growing = 0;
        return true;
    }

    private void passed(BatchCursor batch) {
        hasRead = true;
        suspect = null;
        lastRead = batch.lastSequence();
        // A power cut can take a batch back to fewer requests than have run.
        sequence = Math.max(sequence, lastRead);
        volume = Math.max(volume, batch.volumeAfter());
    }

    private @Nullable QueueFile currentFile() throws IOException {
        QueueFile file = files.current();
        return file != null || number > counters.newestFile() ? file : files.open(number);
    }

    private void moveTo(long position) {
        files.leave();
        number = Position.file(position);
        offset = Position.offset(position);
    }

    /**
     * Throws if the files end before the last enqueued request, as they seem to when a length has been zeroed. This
     * reads the writer's busiest cache line, so do not call it on every poll.
     */
    public void checkEnd() throws IOException {
        Counters.Tail tail = counters.tail();
        if (tail.volume() > volume && !isAtGap() && isAtEnd()) {
            QueueFile file = files.current();
            suspect = suspect != null || file == null ? suspect : file.breakAt(offset);
            Damage cause = suspect != null ? suspect : endsEarly();
            suspect = null;
            moveTo(end);
            throw new Damage(cause.getMessage()
                    + (tail.sequence() > sequence
                            ? "; requests " + (sequence + 1) + " to " + tail.sequence() + " cannot run"
                            : ""));
        }
    }

    private Damage endsEarly() throws IOException {
        return new Damage(QueueLayout.find(directory, Position.file(end)) + " is damaged at or after offset "
                + Position.offset(end) + ": the batch after request " + sequence + " is not there");
    }

    /** Checks the latest batch again, for a caller that has waited partway through that batch. */
    public void checkLatest() throws IOException {
        QueueFile file = files.latest();
        if (file != null && latestOffset != 0) {
            file.checkAgain(latestOffset, latestCommit);
        }
    }

    /** Whether the files hold nothing more to read. */
    public boolean isAtEnd() {
        int newest = counters.newestFile();
        QueueFile file = files.current();
        if (number != newest || file == null) {
            return number > newest;
        }
        return Position.of(number, offset) == growing ? file.hasWord(offset, latestCommit) : file.endsAt(offset);
    }

    /** The sequence of the last request read. */
    public long sequence() {
        return sequence;
    }

    public long volume() {
        return volume;
    }

    /** Where reading goes on: after the latest batch, or at that batch if it may grow. */
    public long end() {
        return end;
    }

    /** The position after the latest batch's last byte. */
    public long bytesEnd() {
        return bytesEnd;
    }

    /** The latest batch's commit word as last read, or 0 if that batch cannot grow. */
    public long growingCommit() {
        return growing == 0 ? 0 : latestCommit;
    }

    /** Whether something after the latest batch could not be read. */
    boolean hasSuspect() {
        return suspect != null;
    }

    /** Returns roughly how many bytes of disk the reader has skipped between batches since the last call. */
    public long takeSkippedBytes() {
        long skipped = skippedBytes;
        skippedBytes = 0;
        return skipped;
    }

    /** Releases every batch but the latest, so that their files can be unmapped. */
    public void release() {
        looksAtGrowth = 0;
        files.release();
    }

    /** Returns once every batch that has not been released would survive power loss. */
    public void force() throws IOException {
        files.forcePinned();
        if (growing != 0) {
            // A later commit word may reach the disk before its bytes. Recovery then falls back on this word.
            counters.noteForcedCommit(growing, latestCommit);
            counters.force();
        }
    }

    @Override
    public void close() {
        files.close();
    }
}
