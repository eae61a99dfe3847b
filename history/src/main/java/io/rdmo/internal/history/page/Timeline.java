package io.rdmo.internal.history.page;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** One lane for each endpoint. Columns double in width as time goes on, which bounds their number. */
final class Timeline {
    private static final int MAX_KEPT = 1024;
    private static final int MAX_SHOWN = 32;

    /** Over a century. A clock that goes back, or further than this, counts in the first or the last column. */
    private static final long LONGEST_MILLIS = 1L << 42;

    private final SequencedMap<String, TimelineRow> lanes = new LinkedHashMap<>();
    private final TimelineRow rest = new TimelineRow("other endpoints");
    private long startMillis;
    private long columnMillis = 1;
    private long spanMillis = -1;

    TimelineRow lane(String endpoint) {
        return lanes.size() < MAX_KEPT
                ? lanes.computeIfAbsent(endpoint, TimelineRow::new)
                : lanes.getOrDefault(endpoint, rest);
    }

    /** Widens the columns until the time fits, and returns the time's column. */
    int column(long timeMillis) {
        startMillis = spanMillis < 0 ? timeMillis : startMillis;
        long since = Math.clamp(timeMillis - startMillis, 0, LONGEST_MILLIS);
        spanMillis = Math.max(spanMillis, since);
        while (since >= columnMillis * TimelineRow.COLUMNS) {
            columnMillis *= 2;
            lanes.values().forEach(TimelineRow::halve);
            rest.halve();
        }
        return (int) (since / columnMillis);
    }

    /** Numbers and returns the lanes to show. Lanes with refusals, then the busiest, stay apart; the rest merge. */
    List<TimelineRow> finish() {
        List<TimelineRow> shown = new ArrayList<>(lanes.values());
        Map<TimelineRow, Long> ranks = new HashMap<>();
        shown.forEach(
                lane -> ranks.put(lane, lane.total(TimelineRow.REFUSALS) > 0 ? Long.MIN_VALUE : -lane.requests()));
        shown.sort(Comparator.comparing(lane -> ranks.getOrDefault(lane, 0L)));
        while (shown.size() > MAX_SHOWN) {
            TimelineRow merged = shown.removeLast();
            merged.shownAs = MAX_SHOWN;
            rest.add(merged);
        }
        shown.sort(Comparator.comparing(lane -> lane.name));
        if (lanes.size() > MAX_SHOWN) {
            shown.add(rest);
        }
        for (int i = 0; i < shown.size(); i++) {
            shown.get(i).shownAs = i;
        }
        return shown;
    }

    long startMillis() {
        return startMillis;
    }

    long columnMillis() {
        return columnMillis;
    }

    int columns() {
        return (int) (Math.max(0, spanMillis) / columnMillis) + 1;
    }
}
