package io.rdmo.internal.history;

import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import java.io.IOException;

/** Reads an endpoint's batches from a given progress up to where the queue ended when the reader was created. */
final class BacklogReader implements AutoCloseable {
    private final QueueReader reader;
    private final Counters.Tail known;
    private long checkpoint;
    private boolean hasRead;

    BacklogReader(EndpointStore endpoint, Counters counters, Progress from) throws IOException {
        known = counters.tail();
        checkpoint = known.checkpoint();
        reader = QueueReader.blocking(endpoint, counters, from);
    }

    /**
     * Opens the next batch. The first batch may already have run, wholly or in part.
     *
     * @throws Damage if the rest cannot be read
     */
    boolean next(BatchCursor cursor) throws IOException {
        reader.release();
        // A writer can die between writing a batch and updating the counters, so one more batch may follow.
        if (hasRead && reader.volume() > known.volume()) {
            return false;
        } else if (reader.next(cursor)) {
            checkpoint = cursor.isGap() ? checkpoint : cursor.checkpoint();
            hasRead = true;
            return true;
        } else if (reader.volume() < known.volume()) {
            reader.checkEnd();
        }
        return false;
    }

    /** The end of the batches that have been opened so far. */
    Counters.Tail tail() {
        return hasRead ? new Counters.Tail(reader.sequence(), reader.volume(), checkpoint, reader.end()) : known;
    }

    /** The position after the last byte of the opened batches. */
    long bytesEnd() {
        return hasRead ? reader.bytesEnd() : known.end();
    }

    /** The commit word with which the last opened batch was read, if that batch may still grow, or else 0. */
    long growingCommit() {
        return reader.growingCommit();
    }

    @Override
    public void close() {
        reader.close();
    }
}
