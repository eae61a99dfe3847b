package io.rdmo.internal.history;

import io.rdmo.internal.history.Verification.Difference;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.worker.JournalReader.Entry;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds the newest request that wrote into each of some ranges: first its group, in large steps, and then the request. */
final class LastWriters extends Toucher {
    private static final class Sought {
        final Range range;

        @Nullable
        Bookmark group;

        @Nullable
        Author author;

        Sought(Range range) {
            this.range = range;
        }
    }

    /** By generation, and then by where each ends. No two overlap. */
    private final Map<Integer, NavigableMap<Long, Sought>> sought = new HashMap<>();

    private final Set<Sought> touchedByStep = new HashSet<>();
    private @Nullable Bookmark group;
    private long settled;
    private long timeMillis;
    private boolean isLookingClosely;

    LastWriters(Map<Integer, List<Range>> ranges) {
        ranges.forEach((generation, list) -> {
            NavigableMap<Long, Sought> byEnd = new TreeMap<>();
            list.forEach(range -> byEnd.put(range.end(), new Sought(range)));
            sought.put(generation, byEnd);
        });
    }

    /** Looks at the groups up to that position. */
    Map<Integer, List<Difference>> find(Recording recording, long settled) throws IOException {
        this.settled = settled;
        new Walk(recording).to(recording.newest(), this);
        NavigableMap<Long, Bookmark> groups = new TreeMap<>();
        for (NavigableMap<Long, Sought> byEnd : sought.values()) {
            for (Sought one : byEnd.values()) {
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
        NavigableMap<Long, Sought> byEnd = sought.get(generation);
        Map.Entry<Long, Sought> next = byEnd == null ? null : byEnd.higherEntry(offset);
        while (byEnd != null && next != null && next.getValue().range.overlaps(offset, length)) {
            touchedByStep.add(next.getValue());
            next = byEnd.higherEntry(next.getKey());
        }
    }

    @Override
    public void ran(long endpoint, Request first, int count, int status, boolean isPlaced) {
        for (Sought one : touchedByStep) {
            one.group = group;
            one.author = isLookingClosely ? new Author(endpoint, first, timeMillis) : null;
        }
        touchedByStep.clear();
    }
}
