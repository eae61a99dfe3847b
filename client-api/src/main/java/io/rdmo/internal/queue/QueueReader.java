package io.rdmo.internal.queue;

import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gaps.Gap;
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
 * Reads an endpoint's batches in place, checked and with no sequence missing. One thread uses it, and only {@link
 * #force} blocks that thread.
 *
 * <p>What cannot be read is at first only a suspect, and the reader goes on in the next file. If the sequences go on
 * there too, it held nothing that was enqueued, like the torn end of a file after a power cut.
 */
public final class QueueReader implements AutoCloseable {
    private final Path directory;
    private final Counters counters;
    private final OpenFiles files;
    private final Queue<Gap> gaps = new ArrayDeque<>();

    /** Looks at a batch before the caller's cursor does, which must not be left on a bad one. */
    private final Request probe = new Request();

    private int number;
    private int offset;
    private @Nullable Damage suspect;

    // As the latest batch left them.
    private boolean hasRead;
    private int latestOffset;
    private long end;
    private long sequence;
    private long volume;

    /**
     * @param from the first batch is at its position, and starts no later than just after its sequence
     * @param chores maps and unmaps files
     * @param onFileReady runs on its thread, when {@link #next} is worth calling again
     */
    public QueueReader(Path directory, Counters counters, Progress from, Executor chores, Runnable onFileReady) {
        this.directory = directory;
        this.counters = counters;
        files = new OpenFiles(directory, chores, onFileReady);
        startAt(from);
    }

    /** One that maps files itself, so {@link #next} returns false only at the end. */
    public static QueueReader blocking(EndpointStore endpoint, Counters counters, Progress from) throws IOException {
        QueueReader reader = new QueueReader(endpoint.queue(), counters, from, Runnable::run, () -> {});
        reader.setGaps(endpoint.gaps().read());
        return reader;
    }

    /** Goes to that progress if it lies ahead, as it may after a recovery. The batches between may have expired. */
    public void catchUp(Progress progress) {
        if (progress.sequence > sequence || progress.volume > volume) {
            startAt(progress);
        }
    }

    private void startAt(Progress from) {
        hasRead = false;
        sequence = from.sequence;
        volume = from.volume;
        end = Math.max(Math.max(from.position, counters.historyStart()), Position.of(1, 0));
        moveTo(end);
    }

    /** Takes the endpoint's recorded gaps, each of which comes out of {@link #next} in the place of its batches. */
    public void setGaps(List<Gap> recorded) {
        gaps.clear();
        // Damage that was found later may lie earlier.
        recorded.stream()
                .filter(gap -> gap.resume() != 0)
                .sorted(Comparator.comparingLong(Gap::volumeBefore))
                .forEach(gaps::add);
    }

    /**
     * Opens the next batch in the cursor, or returns false if none can be had now.
     *
     * @throws IOException if it is damaged or cannot be read; a later call tries it again
     */
    public boolean next(Request cursor) throws IOException {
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

    private boolean nextInFiles(Request cursor) throws IOException {
        for (QueueFile file = currentFile(); file != null; file = currentFile()) {
            // Loaded before the header: once there is a newer file, a header that is still empty stays so.
            boolean isFinished = counters.newestFile() > number;
            int header = file.header(offset);
            if (QueueFile.isBatch(header)) {
                if (open(file, header, cursor)) {
                    return true;
                }
            } else if (QueueFile.isExcerpt(header)) {
                offset = file.after(offset, header);
            } else if (isFinished) {
                suspect = suspect != null ? suspect : file.breakAt(offset);
                moveTo(Position.of(number + 1, 0));
            } else {
                break;
            }
        }
        return false;
    }

    /** Returns false if it has stepped over the batch, as a suspect. */
    private boolean open(QueueFile file, int header, Request cursor) throws IOException {
        int after = file.after(offset, header);
        try {
            file.check(offset, header);
        } catch (Damage damage) {
            // A reader starts on the last batch that has run, which it needs only if some of that batch has not.
            if (hasRead || Position.of(number, offset) != end) {
                throw damage;
            }
            suspect = damage;
            offset = after;
            return false;
        }
        file.open(offset, probe);
        long first = probe.sequence();
        if (first > sequence + 1 || (first <= sequence && hasRead)) {
            throw endsEarly();
        }
        file.open(offset, cursor);
        files.pin(file);
        latestOffset = offset;
        offset = after;
        passed(Position.of(number, after), cursor);
        return true;
    }

    private boolean jump(Gap gap, Request cursor) {
        if (gap.resume() > end) {
            end = gap.resume();
            suspect = null;
            moveTo(end);
        }
        if (gap.volumeAfter() <= volume) {
            return false;
        }
        cursor.openGap(gap.firstSequence(), gap.lastSequence(), gap.volumeAfter(), gap.resume());
        latestOffset = 0;
        passed(end, cursor);
        return true;
    }

    private void passed(long position, Request batch) {
        hasRead = true;
        suspect = null;
        end = position;
        sequence = batch.lastSequence();
        volume = batch.volumeAfter();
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
     * Throws if the files end before all that has been enqueued, as they seem to at a length that has been zeroed. It
     * reads the writer's busiest cache line, so it is not for every poll.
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
        return new Damage(QueueFiles.find(directory, Position.file(end)) + " is damaged at or after offset "
                + Position.offset(end) + ": the batch after request " + sequence + " is not there");
    }

    /** Checks the latest batch again, for a caller that has sat in the middle of it. */
    public void checkLatest() throws IOException {
        QueueFile file = files.latest();
        if (file != null && latestOffset != 0) {
            int header = file.header(latestOffset);
            file.after(latestOffset, header);
            file.check(latestOffset, header);
        }
    }

    /** Whether the files hold no more. */
    public boolean isAtEnd() {
        int newest = counters.newestFile();
        QueueFile file = files.current();
        return number > newest || (number == newest && file != null && file.endsAt(offset));
    }

    /** The last request read. */
    public long sequence() {
        return sequence;
    }

    public long volume() {
        return volume;
    }

    /** The position after the latest batch. */
    public long end() {
        return end;
    }

    /** Gives up every batch but the latest. */
    public void release() {
        files.release();
    }

    /** Returns once every batch that has not been given up would survive power loss. */
    public void force() throws IOException {
        files.forcePinned();
    }

    @Override
    public void close() {
        files.close();
    }
}
