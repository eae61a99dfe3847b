package io.rdmo.internal.history.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.history.Filter;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Inspection;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.history.Remark;
import io.rdmo.internal.history.Seen;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Request;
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

/** Gathers what an inspection finds, and writes it as one HTML file that needs no other. */
public final class Page implements Inspection.Listener {
    private static final int MAX_REGIONS = 16;
    private static final int MAX_REFUSALS = 100;
    private static final int MAX_REMARKS = 500;

    final History history;
    final Timeline timeline = new Timeline();
    final NavigableMap<Integer, RegionMap> maps = new TreeMap<>();
    final Set<Integer> unmapped = new HashSet<>();
    final List<Sample> refusals = new ArrayList<>();
    final List<Remark> remarks = new ArrayList<>();
    long moreRemarks;
    private final Filter filter;
    private final RegionNames regions;
    private long order;

    /** Its maps show only the filter's region and range, if it has those. */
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
    public void request(Seen seen) {
        Request request = seen.request();
        Lane lane = timeline.lane(seen.endpoint());
        int column = timeline.column(seen.timeMillis());
        Sample sample = new Sample(
                order++,
                lane,
                seen.endpointId(),
                request.sequence(),
                request.position(),
                seen.timeMillis(),
                seen.status());
        boolean isPending = seen.status().equals(Seen.PENDING);
        lane.count(column, isPending ? Lane.PENDING : Lane.RAN);
        if (seen.isFenced()) {
            lane.count(column, Lane.FENCES);
        } else if (request.op() == BatchLayout.FLUSH) {
            lane.count(column, Lane.FLUSHES);
        }
        if (!isPending && !seen.status().equals(Seen.APPLIED)) {
            lane.count(column, Lane.REFUSALS);
            if (refusals.size() < MAX_REFUSALS) {
                refusals.add(sample);
            }
        }
        for (Seen.Landing landing : Objects.requireNonNullElse(seen.landed(), List.<Seen.Landing>of())) {
            if (!isPending && filter.allows(landing, regions)) {
                map(landing, sample);
            }
        }
    }

    private void map(Seen.Landing landing, Sample sample) {
        int generation = landing.generation();
        RegionMap map =
                maps.size() < MAX_REGIONS ? maps.computeIfAbsent(generation, RegionMap::new) : maps.get(generation);
        if (map == null) {
            unmapped.add(generation);
        } else {
            map.add(new RegionMap.Write(sample, landing.offset(), landing.length()));
        }
    }

    @Override
    public void remark(Remark remark) {
        if (remarks.size() == MAX_REMARKS) {
            moreRemarks++;
            return;
        }
        remarks.add(remark);
        // A gap before any group has no time.
        if (remark.timeMillis() != 0) {
            timeline.column(remark.timeMillis());
        }
        if (remark.endpoint() != null) {
            timeline.lane(remark.endpoint());
        }
    }

    /** Whether a file may be replaced with no loss, being empty or a page that this wrote. */
    public static boolean isOne(Path file) throws IOException {
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(file)) {
            String start = new String(in.readNBytes(1024), UTF_8);
            return start.isEmpty() || start.contains("<title>rdmo history</title>");
        }
    }

    /** Call it once, at the end. */
    public String html() throws IOException {
        String script = resource("page.js");
        // The data goes in last, so that nothing in it is taken for a place to fill.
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
