package io.rdmo.internal.history;

import java.util.ArrayList;
import java.util.List;

/** Ranges that come in order: the first hundred, and how many ranges and bytes there are in all. */
public final class RangeSummary {
    public static final int LISTED = 100;

    private final List<Range> listed = new ArrayList<>();
    private long count;
    private long bytes;
    private long end = -1;

    /** Merges the range into the previous range if it starts where that range ended. */
    void add(Range range) {
        if (range.offset() != end && ++count <= LISTED) {
            listed.add(range);
        } else if (count <= LISTED) {
            listed.add(Range.between(listed.removeLast().offset(), range.end()));
        }
        bytes += range.length();
        end = range.end();
    }

    public List<Range> listed() {
        return List.copyOf(listed);
    }

    public long count() {
        return count;
    }

    public long bytes() {
        return bytes;
    }
}
