package io.rdmo.internal.history.page;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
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
import java.io.StringWriter;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** What a page has gathered, as the JSON that its script describes. */
final class PageData {
    /** Beyond one for each cell. */
    private static final int MOST_WRITES = 8192;

    private final Page page;
    private final RegionNames regions;
    private final List<TimelineRow> lanes;
    private final StringWriter text = new StringWriter();
    private final JsonGenerator out;

    /** The index of each request that is shown. */
    private final NavigableMap<Sample, Integer> shown = new TreeMap<>(Comparator.comparingLong(Sample::order));

    private int writesInACell = RegionMap.MAX_KEPT;

    PageData(Page page) throws IOException {
        this.page = page;
        regions = new RegionNames(page.history);
        lanes = page.timeline.finish();
        out = new JsonFactory().createGenerator(text);
    }

    String json() throws IOException {
        while (writesInACell > 1 && shownWrites().count() > MOST_WRITES) {
            writesInACell--;
        }
        Stream.concat(shownWrites().map(Write::request), page.refusals.stream())
                .forEach(sample -> shown.put(sample, 0));
        out.writeStartObject();
        out.writeStringField("target", page.history.target().name());
        out.writeBooleanField("expired", !page.history.isComplete());
        out.writeNumberField("start", page.timeline.startMillis());
        out.writeNumberField("columnMillis", page.timeline.columnMillis());
        out.writeNumberField("columns", page.timeline.columns());
        out.writeNumberField("moreRemarks", page.moreRemarks);
        out.writeNumberField("moreRegions", page.unmapped.size());
        objects("lanes", lanes, this::lane);
        objects("remarks", page.notices, this::notice);
        int[] next = {0};
        shown.replaceAll((_, _) -> next[0]++);
        objects("requests", shown.keySet(), this::request);
        objects("regions", page.maps.values(), this::region);
        out.writeFieldName("refusals");
        numbers(page.refusals.stream().mapToLong(this::indexOf));
        out.writeEndObject();
        out.close();
        return text.toString();
    }

    private Stream<Write> shownWrites() {
        return page.maps.values().stream()
                .flatMap(RegionMap::cells)
                .flatMap(cell -> cell.newest.stream().limit(writesInACell));
    }

    private int indexOf(Sample sample) {
        return Objects.requireNonNull(shown.get(sample));
    }

    private void lane(TimelineRow lane) throws IOException {
        out.writeStringField("name", lane.name);
        out.writeNumberField("requests", lane.requests());
        out.writeNumberField("refusals", lane.total(TimelineRow.REFUSALS));
        out.writeArrayFieldStart("columns");
        for (int column = 0; column < TimelineRow.COLUMNS; column++) {
            int at = column;
            if (lane.at(at, TimelineRow.RAN) + lane.at(at, TimelineRow.PENDING) > 0) {
                numbers(LongStream.concat(
                        LongStream.of(at),
                        IntStream.range(0, TimelineRow.COUNTS).mapToLong(what -> lane.at(at, what))));
            }
        }
        out.writeEndArray();
    }

    private void notice(Notice notice) throws IOException {
        out.writeStringField("kind", notice.kind().word());
        out.writeNumberField("time", notice.timeMillis());
        out.writeNumberField("lane", notice.endpoint() == null ? -1 : page.timeline.lane(notice.endpoint()).shownAs);
        out.writeStringField("detail", printable(notice.detail()));
    }

    private void request(Sample sample) throws IOException {
        History history = page.history;
        long position = sample.queuePosition();
        String endpoint = history.nameOf(sample.endpoint());
        Origin writer = history.writerOf(sample.endpoint(), position);
        BatchCursor request = history.find(sample.endpoint(), sample.sequence(), position, position);
        StringBuilder what = new StringBuilder();
        if (request != null) {
            new TextLines(regions)
                    .what(
                            new RecordedRequest(
                                    sample.endpoint(),
                                    endpoint,
                                    writer,
                                    sample.timeMillis(),
                                    sample.status(),
                                    request,
                                    List.of()),
                            what);
        }
        out.writeNumberField("lane", sample.lane().shownAs);
        out.writeStringField("request", endpoint + ":" + sample.sequence());
        out.writeNumberField("time", sample.timeMillis());
        out.writeStringField("writer", printable(writer.toString()));
        out.writeStringField("status", sample.status());
        out.writeStringField("what", what.toString());
    }

    private void region(RegionMap map) throws IOException {
        out.writeStringField("name", regions.nameOf(map.generation));
        out.writeNumberField("generation", map.generation);
        out.writeNumberField("size", regions.sizeOf(map.generation));
        out.writeNumberField("cellBytes", map.cellBytes());
        List<Long> indexes = LongStream.rangeClosed(map.firstIndex(), map.lastIndex())
                .filter(index -> map.at(index) != null)
                .boxed()
                .toList();
        objects("cells", indexes, index -> cell(index, Objects.requireNonNull(map.at(index))));
    }

    private void cell(long index, Cell cell) throws IOException {
        out.writeNumberField("index", index);
        out.writeNumberField("lane", cell.newest.getFirst().request().lane().shownAs);
        out.writeBooleanField("shared", cell.isShared);
        out.writeNumberField("writes", cell.writes);
        out.writeArrayFieldStart("newest");
        for (Write write : cell.newest.stream().limit(writesInACell).toList()) {
            numbers(LongStream.of(indexOf(write.request()), write.offset(), write.length()));
        }
        out.writeEndArray();
    }

    private static String printable(String any) {
        StringBuilder safe = new StringBuilder();
        Escapes.plain(any, safe);
        return safe.toString();
    }

    @FunctionalInterface
    private interface Fields<T> {
        void write(T value) throws IOException;
    }

    private <T> void objects(String name, Collection<T> values, Fields<T> fields) throws IOException {
        out.writeArrayFieldStart(name);
        for (T value : values) {
            out.writeStartObject();
            fields.write(value);
            out.writeEndObject();
        }
        out.writeEndArray();
    }

    private void numbers(LongStream values) throws IOException {
        long[] all = values.toArray();
        out.writeArray(all, 0, all.length);
    }
}
