package io.rdmo.internal.history;

import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.journal.JournalReader.Found;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A target's history: its journal, and the batches that the journal names. One thread uses a recording. */
public interface Recording {
    /** The position of the newest entry now. No later entry has reached memory. */
    long newest() throws IOException;

    /** A position up to which every group is wholly in memory, given the position of the newest entry. */
    default long settled(long newest) throws IOException {
        try {
            return Position.offset(newest) == 0 || at(newest).published() ? newest : newest - 1;
        } catch (Damage reportedByTheWalk) {
            return newest;
        }
    }

    /** Returns what follows a position that was found earlier, or 0 for the start. Returns null beyond the end. */
    @Nullable
    Found after(long position, long end) throws IOException;

    /** Returns the entry at a position that was found earlier. */
    Entry at(long position) throws IOException;

    /**
     * Returns a cursor on the request, or on the next surviving request if it is lost, or else null. Only batches that
     * start between {@code from} and {@code to} count. The cursor is valid until the next call.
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

    /** The endpoint's name, or {@code #} and its id if the endpoint has gone. */
    String nameOf(long endpoint) throws IOException;
}
