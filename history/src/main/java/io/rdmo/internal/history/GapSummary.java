package io.rdmo.internal.history;

import java.util.ArrayList;
import java.util.List;

/** The gaps that a command has met: the first few, and how many. */
public final class GapSummary {
    public static final int LISTED = 20;

    private final List<LocatedGap> first = new ArrayList<>();
    private long count;

    /** Merges the gap into the previous gap if it continues that gap. */
    void add(LocatedGap gap) {
        LocatedGap last = count > 0 && count <= LISTED ? first.getLast() : null;
        if (last != null
                && gap.endpoint() != null
                && gap.endpoint().equals(last.endpoint())
                && gap.first() == last.last() + 1
                && gap.why().equals(last.why())) {
            first.set(
                    first.size() - 1,
                    new LocatedGap(gap.endpoint(), last.first(), gap.last(), gap.why(), gap.mayHaveWritten()));
        } else if (++count <= LISTED) {
            first.add(gap);
        }
    }

    public List<LocatedGap> listed() {
        return List.copyOf(first);
    }

    public long count() {
        return count;
    }
}
