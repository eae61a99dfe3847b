package io.rdmo.internal.history;

import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.journal.JournalReader.Found;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The port to a target's history: its journal, and the batches that this names. One thread uses it. */
public interface Recording {
    /** The position of the newest entry now. Memory has seen nothing of any later one. */
    long newest() throws IOException;

    /** A position up to which every group is wholly in memory, given that of the newest entry. */
    default long settled(long newest) throws IOException {
        try {
            return Position.offset(newest) == 0 || at(newest).published() ? newest : newest - 1;
        } catch (Damage reportedByTheWalk) {
            return newest;
        }
    }

    /** What follows a position that was found, or 0, unless that lies beyond the end. */
    @Nullable
    Found after(long position, long end) throws IOException;

    /** An entry that has been found before. */
    Entry at(long position) throws IOException;

    /**
     * A cursor on that request, or if it is lost on the first one after it, or null if there is none. Only batches that
     * start between two positions count. It is valid until the next call.
     */
    @Nullable
    BatchCursor find(long endpoint, long sequence, long from, long to) throws IOException;

    /** Why the last search of that endpoint's queue did not find its request. */
    String whyLost(long endpoint) throws IOException;

    /** Whether no group has expired. */
    boolean isComplete();

    /** Whether the region was all zeros at some point that the recording reaches back to. */
    boolean startsBlank(int generation) throws IOException;

    /** Each endpoint's last applied sequence, by id, at some moment before the first call of {@link #newest}. */
    Map<Long, Long> applied();

    /** Its name, or {@code #} and the id if it has gone. */
    String nameOf(long endpoint) throws IOException;
}
