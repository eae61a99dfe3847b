package io.rdmo.internal.history.page;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Notice;
import io.rdmo.internal.history.Origin;
import io.rdmo.internal.history.RecordedRequest;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.history.page.RegionMap.Cell;
import io.rdmo.internal.history.page.RegionMap.Write;
import io.rdmo.internal.history.print.Escapes;
import io.rdmo.internal.history.print.TextLines;
import io.rdmo.internal.request.BatchCursor;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Turns what a page has gathered into the JSON that page.js describes. */
final class PageData {
    /** The limit on writes shown. Every cell shows its newest write even so. */
    private static final int MOST_WRITES = 8192;

    private final Page page;
    private final RegionNames regions;
    private final List<TimelineRow> lanes;

    /** The index of each request that is shown. */
    private final NavigableMap<Sample, Integer> shown = new TreeMap<>(Comparator.comparingLong(Sample::order));

    private int writesInACell = RegionMap.MAX_KEPT;

    PageData(Page page) {
        this.page = page;
        regions = new RegionNames(page.history);
        lanes = page.timeline.finish();
    }

    String json() throws IOException {
        while (writesInACell > 1 && shownWrites().count() > MOST_WRITES) {
            writesInACell--;
        }
        Stream.concat(shownWrites().map(Write::request), page.refusals.stream())
                .forEach(sample -> shown.put(sample, 0));
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("target", page.history.target().name()).put("expired", !page.history.isComplete());
        json.put("start", page.timeline.startMillis()).put("columnMillis", page.timeline.columnMillis());
        json.put("columns", page.timeline.columns());
        json.put("moreRemarks", page.moreRemarks).put("moreRegions", page.unmapped.size());
        json.putArray("lanes").addAll(lanes.stream().map(PageData::lane).toList());
        json.putArray("remarks").addAll(page.notices.stream().map(this::notice).toList());
        ArrayNode requests = json.putArray("requests");
        for (Map.Entry<Sample, Integer> entry : shown.entrySet()) {
            entry.setValue(requests.size());
            requests.add(request(entry.getKey()));
        }
        ArrayNode maps = json.putArray("regions");
        page.maps.values().forEach(map -> maps.add(region(map)));
        ArrayNode refusals = json.putArray("refusals");
        page.refusals.forEach(sample -> refusals.add(indexOf(sample)));
        return json.toString();
    }

    private Stream<Write> shownWrites() {
        return page.maps.values().stream()
                .flatMap(RegionMap::cells)
                .flatMap(cell -> cell.newest.stream().limit(writesInACell));
    }

    private int indexOf(Sample sample) {
        return Objects.requireNonNull(shown.get(sample));
    }

    private static ObjectNode lane(TimelineRow lane) {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("name", lane.name);
        json.put("requests", lane.requests()).put("refusals", lane.total(TimelineRow.REFUSALS));
        ArrayNode columns = json.putArray("columns");
        for (int column = 0; column < TimelineRow.COLUMNS; column++) {
            if (lane.at(column, TimelineRow.RAN) + lane.at(column, TimelineRow.PENDING) > 0) {
                ArrayNode counts = columns.addArray().add(column);
                for (int what = 0; what < TimelineRow.COUNTS; what++) {
                    counts.add(lane.at(column, what));
                }
            }
        }
        return json;
    }

    private ObjectNode notice(Notice notice) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("kind", notice.kind().word()).put("time", notice.timeMillis());
        json.put("lane", notice.endpoint() == null ? -1 : page.timeline.lane(notice.endpoint()).shownAs);
        return json.put("detail", Escapes.printable(notice.detail()));
    }

    private ObjectNode request(Sample sample) throws IOException {
        History history = page.history;
        long position = sample.queuePosition();
        String endpoint = history.nameOf(sample.endpoint());
        Origin writer = history.writerOf(sample.endpoint(), position);
        BatchCursor request = history.find(sample.endpoint(), sample.sequence(), position, position);
        StringBuilder what = new StringBuilder();
        if (request != null) {
            RecordedRequest recorded = new RecordedRequest(
                    sample.endpoint(),
                    endpoint,
                    writer,
                    sample.timeMillis(),
                    sample.status(),
                    request,
                    List.of(),
                    sample.answer());
            new TextLines(regions).what(recorded, what);
        }
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("lane", sample.lane().shownAs).put("request", endpoint + ":" + sample.sequence());
        json.put("time", sample.timeMillis()).put("writer", Escapes.printable(writer.toString()));
        return json.put("status", sample.status()).put("what", what.toString());
    }

    private ObjectNode region(RegionMap map) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("name", regions.nameOf(map.generation)).put("generation", map.generation);
        json.put("size", regions.sizeOf(map.generation)).put("cellBytes", map.cellBytes());
        ArrayNode cells = json.putArray("cells");
        for (long index = map.firstIndex(); index <= map.lastIndex(); index++) {
            Cell cell = map.at(index);
            if (cell != null) {
                putCell(cells.addObject().put("index", index), cell);
            }
        }
        return json;
    }

    private void putCell(ObjectNode json, Cell cell) {
        json.put("lane", cell.newest.getFirst().request().lane().shownAs);
        json.put("shared", cell.isShared).put("writes", cell.writes);
        ArrayNode newest = json.putArray("newest");
        for (Write write : cell.newest.stream().limit(writesInACell).toList()) {
            newest.addArray().add(indexOf(write.request())).add(write.offset()).add(write.length());
        }
    }
}
