package io.rdmo.internal.history;

import io.rdmo.internal.history.Verification.Difference;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.request.BatchCursor;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds the newest request that wrote into each range: first its group, in large steps, and then the request. */
final class LastWriters extends WriteObserver {
    private static final class WantedRange {
        final Range range;

        @Nullable
        Bookmark group;

        @Nullable
        Author author;

        WantedRange(Range range) {
            this.range = range;
        }
    }

    /** The ranges by generation, and then by end offset. No two ranges overlap. */
    private final Map<Integer, NavigableMap<Long, WantedRange>> sought = new HashMap<>();

    private final Set<WantedRange> touchedByStep = new HashSet<>();
    private @Nullable Bookmark group;
    private long settled;
    private long timeMillis;
    private boolean isLookingClosely;

    LastWriters(Map<Integer, List<Range>> ranges) {
        ranges.forEach((generation, list) -> {
            NavigableMap<Long, WantedRange> byEnd = new TreeMap<>();
            list.forEach(range -> byEnd.put(range.end(), new WantedRange(range)));
            sought.put(generation, byEnd);
        });
    }

    /** Searches the groups up to the position {@code settled}. */
    Map<Integer, List<Difference>> find(Recording recording, long settled) throws IOException {
        this.settled = settled;
        new JournalWalk(recording).to(recording.newest(), this);
        NavigableMap<Long, Bookmark> groups = new TreeMap<>();
        for (NavigableMap<Long, WantedRange> byEnd : sought.values()) {
            for (WantedRange one : byEnd.values()) {
                if (one.group != null) {
                    groups.put(one.group.position(), one.group);
                }
            }
        }
        isLookingClosely = true;
        GroupRunner runner = new GroupRunner(recording);
        for (Bookmark last : groups.values()) {
            runner.runAgain(last, this);
        }
        Map<Integer, List<Difference>> differences = new HashMap<>();
        sought.forEach((generation, byEnd) -> differences.put(
                generation,
                byEnd.values().stream()
                        .map(one -> new Difference(one.range, one.author))
                        .toList()));
        return differences;
    }

    @Override
    public boolean wants(Entry entry, Bookmark bookmark) {
        group = bookmark;
        timeMillis = entry.timeMillis();
        return entry.position() <= settled
                && entry.record().regions().stream().anyMatch(region -> sought.containsKey(region.generation()));
    }

    @Override
    public int most(long endpoint, long sequence) {
        return isLookingClosely ? 1 : ALL;
    }

    @Override
    void touched(int generation, long offset, int length) {
        NavigableMap<Long, WantedRange> byEnd = sought.get(generation);
        Map.Entry<Long, WantedRange> next = byEnd == null ? null : byEnd.higherEntry(offset);
        while (byEnd != null && next != null && next.getValue().range.overlaps(offset, length)) {
            touchedByStep.add(next.getValue());
            next = byEnd.higherEntry(next.getKey());
        }
    }

    @Override
    public void ran(long endpoint, BatchCursor first, int count, int status, boolean isPlaced) {
        for (WantedRange one : touchedByStep) {
            one.group = group;
            one.author = isLookingClosely ? new Author(endpoint, first, timeMillis) : null;
        }
        touchedByStep.clear();
    }
}
