package io.rdmo.internal.cli.script;

import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;

/** The line of each request since the last flush. Lines and sequences move in step, so only the jumps are stored. */
final class LineIndex {
    static final int GAPS = 65_536;

    /** From each of these sequences on, how far the line is ahead of the sequence. */
    private final NavigableMap<Long, Long> leads = new TreeMap<>();

    private long lead;
    private long lastKnown;
    private boolean full;

    void add(long sequence, long line) {
        if (leads.isEmpty() || line - sequence != lead) {
            full = leads.size() == GAPS;
            if (!full) {
                lead = line - sequence;
                leads.put(sequence, lead);
            }
        }
        if (!full) {
            lastKnown = sequence;
        }
    }

    /** Returns empty for a request that another writer enqueued, or that came after too many jumps. */
    OptionalLong lineOf(long sequence) {
        Map.Entry<Long, Long> from = leads.floorEntry(sequence);
        return from == null || sequence > lastKnown
                ? OptionalLong.empty()
                : OptionalLong.of(sequence + from.getValue());
    }

    void clear() {
        leads.clear();
    }
}
