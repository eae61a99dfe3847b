package io.rdmo.internal.history;

import io.rdmo.internal.request.BatchCursor;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** The values of results as history works them out again, for a test in another package. */
public final class RecordedValues implements WalkListener {
    private final Map<String, Long> values = new HashMap<>();
    private Long latest;

    private RecordedValues() {}

    /** Returns each value under its request's endpoint, a colon and its sequence. */
    public static Map<String, Long> of(Recording recording) throws IOException {
        RecordedValues listener = new RecordedValues();
        new JournalWalk(recording).to(recording.newest(), listener);
        return listener.values;
    }

    @Override
    public int most(long endpoint, long sequence) {
        return 1;
    }

    @Override
    public void answered(long value) {
        latest = value;
    }

    @Override
    public void ran(long endpoint, BatchCursor first, int count, int status, boolean isPlaced) {
        values.put(endpoint + ":" + first.sequence(), latest);
        latest = null;
    }
}
