package io.rdmo.internal.history.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.history.Filter;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Inspection;
import io.rdmo.internal.history.Notice;
import io.rdmo.internal.history.RecordedRequest;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Gathers what an inspection finds, and writes it as one self-contained HTML file. */
public final class Page implements Inspection.Listener {
    private static final int MAX_REGIONS = 16;
    private static final int MAX_REFUSALS = 100;
    private static final int MAX_REMARKS = 500;

    final History history;
    final Timeline timeline = new Timeline();
    final NavigableMap<Integer, RegionMap> maps = new TreeMap<>();
    final Set<Integer> unmapped = new HashSet<>();
    final List<Sample> refusals = new ArrayList<>();
    final List<Notice> notices = new ArrayList<>();
    long moreRemarks;
    private final Filter filter;
    private final RegionNames regions;
    private long order;

    /** If the filter has a region or a range, the page's maps show only writes to that region or range. */
    public Page(History history, Filter filter) {
        this.history = history;
        this.filter = filter;
        regions = new RegionNames(history);
    }

    @Override
    public boolean looksBack() {
        return true;
    }

    @Override
    public void request(RecordedRequest recorded) {
        BatchCursor request = recorded.request();
        TimelineRow lane = timeline.lane(recorded.endpoint());
        int column = timeline.column(recorded.timeMillis());
        Sample sample = new Sample(
                order++,
                lane,
                recorded.endpointId(),
                request.sequence(),
                request.position(),
                recorded.timeMillis(),
                recorded.status(),
                recorded.answer());
        boolean isPending = recorded.status().equals(RecordedRequest.PENDING);
        lane.count(column, isPending ? TimelineRow.PENDING : TimelineRow.RAN);
        if (recorded.isFenced()) {
            lane.count(column, TimelineRow.FENCES);
        } else if (request.op() == BatchLayout.FLUSH) {
            lane.count(column, TimelineRow.FLUSHES);
        }
        if (!isPending && !recorded.status().equals(RecordedRequest.APPLIED)) {
            lane.count(column, TimelineRow.REFUSALS);
            if (refusals.size() < MAX_REFUSALS) {
                refusals.add(sample);
            }
        }
        for (RecordedRequest.Effect effect :
                Objects.requireNonNullElse(recorded.effects(), List.<RecordedRequest.Effect>of())) {
            if (!isPending && filter.allows(effect, regions)) {
                map(effect, sample);
            }
        }
    }

    private void map(RecordedRequest.Effect effect, Sample sample) {
        int generation = effect.generation();
        RegionMap map =
                maps.size() < MAX_REGIONS ? maps.computeIfAbsent(generation, RegionMap::new) : maps.get(generation);
        if (map == null) {
            unmapped.add(generation);
        } else {
            map.add(new RegionMap.Write(sample, effect.offset(), effect.length()));
        }
    }

    @Override
    public void notice(Notice notice) {
        if (notices.size() == MAX_REMARKS) {
            moreRemarks++;
            return;
        }
        notices.add(notice);
        // A gap before any group has no time.
        if (notice.timeMillis() != 0) {
            timeline.column(notice.timeMillis());
        }
        if (notice.endpoint() != null) {
            timeline.lane(notice.endpoint());
        }
    }

    /** Whether the file is safe to replace, because it is empty or is a page that this class wrote. */
    public static boolean isOne(Path file) throws IOException {
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(file)) {
            String start = new String(in.readNBytes(1024), UTF_8);
            return start.isEmpty() || start.contains("<title>rdmo history</title>");
        }
    }

    /** Returns the page. Call once, after the inspection has finished. */
    public String html() throws IOException {
        String script = resource("page.js");
        // The data goes in last, so that nothing in the data is taken for a placeholder.
        return resource("page.html")
                .replace("/*STYLE*/", resource("page.css"))
                .replace("%HASH%", "sha256-" + Base64.getEncoder().encodeToString(sha256(script)))
                .replace("%SCRIPT%", script)
                .replace("%DATA%", new PageData(this).json().replace("<", "\\u003c"));
    }

    private static String resource(String name) throws IOException {
        try (InputStream in = Objects.requireNonNull(Page.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static byte[] sha256(String text) {
        try {
            return MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }
}
