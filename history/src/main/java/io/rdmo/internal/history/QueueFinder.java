package io.rdmo.internal.history;

import io.rdmo.internal.queue.QueueFile;
import io.rdmo.internal.queue.QueueScanner;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds an endpoint's recorded requests by sequence, in any order, and skips over damage. A finder maps one file at a
 * time, and is fastest when asked for consecutive requests. One thread uses it.
 */
public final class QueueFinder implements AutoCloseable {
    private static final String NOT_THERE = "its queue does not hold them";

    private final Path directory;
    private final Counters counters;
    private final BatchCursor cursor;
    private @Nullable QueueFile file;
    private boolean isOnBatch;

    /** Where the search goes on. */
    private long next;

    private @Nullable String damage;
    private int writerFile;
    private Optional<String> writer = Optional.empty();

    /** The finder takes ownership of the counters, and closes them. */
    public QueueFinder(EndpointStore endpoint, Counters counters) {
        directory = endpoint.queue();
        this.counters = counters;
        cursor = new BatchCursor(counters.id());
    }

    /**
     * Returns a cursor on the request, or on the next surviving request if it is lost, or else null. Only batches that
     * start between {@code from} and {@code to} count. The caller may advance the cursor until the next call.
     */
    public @Nullable BatchCursor find(long sequence, long from, long to) throws IOException {
        if (!isOnBatch || cursor.sequence() > sequence || cursor.position() < from || cursor.position() > to) {
            next = from;
        } else if (sequence <= cursor.lastSequence()) {
            cursor.skipTo(sequence);
            return cursor;
        }
        isOnBatch = false;
        damage = null;
        for (long last = 0; !isOnBatch; ) {
            // Retention may be freeing what lies before the history that is being read.
            next = Math.max(next, Math.max(counters.historyStart(), Position.of(1, 0)));
            if (next > to && damage != null && last < to) {
                // A damaged length hides the batches after it, and the caller knows where one of them is.
                next = to;
            }
            last = next;
            if (next > to || Position.file(next) > counters.newestFile()) {
                return null;
            }
            look(sequence, to);
        }
        cursor.skipTo(sequence);
        return cursor;
    }

    /** Passes one batch, the excerpts before one, or the end of a file. */
    private void look(long sequence, long to) throws IOException {
        long position = next;
        int offset = Position.offset(position);
        next = Position.of(Position.file(position) + 1, 0);
        try {
            QueueFile current = map(Position.file(position));
            QueueScanner scanner = current.scanFrom(offset);
            if (!scanner.findBatch()) {
                // Excerpts beyond the range are not this search's concern, and neither is a break after them.
                if (Position.of(current.number, scanner.offset()) <= to) {
                    note(scanner.findBreak());
                }
                return;
            } else if (scanner.offset() != offset) {
                // The caller checks that the batch still lies within its range.
                next = Position.of(current.number, scanner.offset());
                return;
            }
            if (!scanner.isGrowing()) {
                next = Position.of(current.number, scanner.nextOffset());
            }
            scanner.open(cursor);
            isOnBatch = cursor.lastSequence() >= sequence && !cursor.isDone();
            if (isOnBatch && scanner.isGrowing()) {
                // The next search may be for requests that the batch has gained by then.
                next = position;
            }
        } catch (Damage found) {
            note(found);
        }
        if (counters.historyStart() > position) {
            damage = null;
            next = position;
            isOnBatch = false;
        }
    }

    private void note(@Nullable Damage found) {
        damage = damage != null || found == null ? damage : found.getMessage();
    }

    private QueueFile map(int number) throws IOException {
        if (file == null || file.number != number) {
            unmap();
            file = open(number);
        }
        return file;
    }

    /** After a drop, a file of that name may be another endpoint's, with the same sequences. */
    private QueueFile open(int number) throws IOException {
        QueueFile opened = new QueueFile(directory, cursor.endpoint(), number);
        if (counters.isDropped()) {
            opened.close();
            throw new Damage("the endpoint was dropped with its queue");
        }
        return opened;
    }

    /** Why the last search did not find its request. */
    public String whyLost() {
        return damage != null ? damage : NOT_THERE;
    }

    /** The process that enqueued the batch at that position, as {@code PID@HOST}. */
    public Optional<String> writerAt(long position) throws IOException {
        int number = Position.file(position);
        if (number != writerFile) {
            writerFile = number;
            writer = file != null && file.number == number ? file.writer() : readWriter(number);
        }
        return writer;
    }

    private Optional<String> readWriter(int number) throws IOException {
        try {
            try (QueueFile other = open(number)) {
                return other.writer();
            }
        } catch (Damage missing) {
            return Optional.empty();
        }
    }

    private void unmap() {
        if (file != null) {
            file.close();
            file = null;
        }
    }

    @Override
    public void close() {
        unmap();
        counters.close();
    }
}
