package io.rdmo.internal.monitor;

import io.prometheus.metrics.config.EscapingScheme;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.rdmo.Status;
import io.rdmo.internal.engine.Stall;
import io.rdmo.internal.monitor.Scraper.Row;
import io.rdmo.internal.monitor.Scraper.Scrape;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** Defines each metric's name and help text, and writes one scrape in Prometheus's text format. */
final class MetricsPage {
    static final String TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

    private static final String TARGET = "target";
    private static final double[] COMMIT_BOUNDS = DoubleStream.concat(
                    Arrays.stream(Totals.COMMIT_BOUNDS_NANOS).mapToDouble(nanos -> nanos / 1e9),
                    DoubleStream.of(Double.POSITIVE_INFINITY))
            .toArray();

    private final Scrape scrape;
    private final List<MetricSnapshot> metrics = new ArrayList<>();

    private MetricsPage(Scrape scrape) {
        this.scrape = scrape;
    }

    static byte[] of(Scrape scrape, long backlogLimitBytes) throws IOException {
        MetricsPage page = new MetricsPage(scrape);
        page.addWork();
        page.addWaits();
        page.addBacklogs(backlogLimitBytes);
        page.addRoom();
        page.addReaders();
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrometheusTextFormatWriter.builder()
                .build()
                .write(text, new MetricSnapshots(page.metrics), EscapingScheme.UNDERSCORE_ESCAPING);
        return text.toByteArray();
    }

    private void addWork() {
        counter("requests_applied", "Requests applied, flushes included.", each(row -> row.totals().applied));
        counter("requests_refused", "Requests refused.", each("status", Status.values(), (totals, cause) ->
                (double) totals.refused(cause)));
        counter("memory_writes", "Copies, stores and RMA operations made.", each(row -> row.totals().writes));
        gauge(
                "combining_ratio",
                "Requests applied for each write to memory, since the worker started.",
                each(row -> row.totals().writes == 0 ? 0 : (double) row.totals().applied / row.totals().writes));
        counter("cache_hits", "Words that a group found in the cache.", each(row -> row.totals().wordHits));
        counter("cache_misses", "Words that a group had to fetch.", each(row -> row.totals().wordMisses));

        HistogramSnapshot.Builder commits = HistogramSnapshot.builder()
                .name("rdmo_commit_duration_seconds")
                .help("From the close of a group until it is in memory and answered.");
        scrape.targets()
                .forEach((target, row) -> commits.dataPoint(HistogramDataPointSnapshot.builder()
                        .labels(Labels.of(TARGET, target))
                        .classicHistogramBuckets(ClassicHistogramBuckets.of(COMMIT_BOUNDS, row.totals().commits))
                        .sum(row.totals().commitNanos / 1e9)
                        .build()));
        metrics.add(commits.build());
    }

    private void addWaits() {
        counter(
                "stall_seconds",
                "Time that endpoints have been stalled, summed over them.",
                each("cause", Stall.values(), Totals::stallSeconds));
        gauge("endpoints_stalled", "Endpoints that are stalled.", each("cause", Stall.values(), (totals, stall) ->
                (double) totals.stalled(stall)));
        gauge("endpoints", "Endpoints, with a writer or not.", each(row -> row.gauges().endpoints));
        gauge("endpoints_paused", "Endpoints that are paused by name.", each(row -> row.gauges().pausedEndpoints));
        gauge("endpoints_halted", "Endpoints that damage has halted.", each(row -> row.gauges().haltedEndpoints));
        gauge("target_paused", "1 if the target is paused.", each(row -> row.gauges().pausedTargets));
        gauge("target_halted", "1 if the worker cannot serve the target.", each(row -> row.gauges().haltedTargets));
    }

    private void addBacklogs(long limitBytes) {
        gauge(
                "backlog_requests",
                "Requests that are enqueued and have not run.",
                each(row -> row.gauges().backlogRequests));
        gauge(
                "backlog_bytes",
                "Bytes of the batches that have not wholly run.",
                each(row -> row.gauges().backlogBytes));
        gauge(
                "backlog_largest_bytes",
                "The largest backlog of one endpoint.",
                each(row -> row.gauges().largestBacklogBytes));
        gauge("backlog_limit_bytes", "The backlog at which an endpoint's writer waits.", only(limitBytes));
        gauge(
                "backlog_age_seconds",
                "Time since the oldest batch of the backlog was enqueued.",
                each(row -> row.gauges().backlogAgeMillis / 1e3));
        gauge(
                "backlog_unpaused_age_seconds",
                "Time since the oldest batch of the backlog was enqueued, among the endpoints that no pause holds up.",
                each(row -> row.gauges().unpausedBacklogAgeMillis / 1e3));
    }

    private void addRoom() {
        Map<Labels, Double> fills = new HashMap<>();
        scrape.rings().forEach((ring, fill) -> fills.put(Labels.of(TARGET, ring.target(), "ring", ring.name()), fill));
        gauge("ring_fill_ratio", "The share of a ring that holds records not yet released.", fills);
        gauge(
                "disk_free_bytes",
                "What the worker may still write to the directory's file system.",
                only(scrape.diskFreeBytes()));
        gauge("disk_size_bytes", "The size of the directory's file system.", only(scrape.diskBytes()));
    }

    private void addReaders() {
        Map<Labels, Double> lags = new HashMap<>();
        Map<Labels, Double> waits = new HashMap<>();
        scrape.readers().forEach((reader, lag) -> {
            Labels labels = Labels.of(
                    TARGET, reader.ring().target(), "ring", reader.ring().name(), "reader", reader.name());
            lags.put(labels, (double) lag.bytes());
            waits.put(labels, lag.isWaitedFor() ? 1.0 : 0.0);
        });
        gauge("reader_lag_bytes", "The bytes of a ring that a named reader has not released.", lags);
        gauge("reader_blocking", "1 if the ring is full, and waits for this named reader.", waits);
    }

    private static Map<Labels, Double> only(long value) {
        return Map.of(Labels.EMPTY, (double) value);
    }

    private Map<Labels, Double> each(ToDoubleFunction<Row> value) {
        Map<Labels, Double> points = new HashMap<>();
        scrape.targets().forEach((target, row) -> points.put(Labels.of(TARGET, target), value.applyAsDouble(row)));
        return points;
    }

    /** Every kind has a series from the start. Otherwise a query for an increase would miss the first event. */
    private <E extends Enum<E>> Map<Labels, Double> each(String label, E[] kinds, ToDoubleBiFunction<Totals, E> value) {
        Map<Labels, Double> points = new HashMap<>();
        scrape.targets().forEach((target, row) -> {
            for (E kind : kinds) {
                // A status stays in upper case, as in error messages.
                String name = kind instanceof Status ? kind.name() : kind.name().toLowerCase(Locale.ROOT);
                points.put(Labels.of(TARGET, target, label, name), value.applyAsDouble(row.totals(), kind));
            }
        });
        return points;
    }

    private void counter(String name, String help, Map<Labels, Double> points) {
        CounterSnapshot.Builder metric =
                CounterSnapshot.builder().name("rdmo_" + name).help(help);
        points.forEach((labels, value) -> metric.dataPoint(
                CounterDataPointSnapshot.builder().labels(labels).value(value).build()));
        metrics.add(metric.build());
    }

    private void gauge(String name, String help, Map<Labels, Double> points) {
        GaugeSnapshot.Builder metric =
                GaugeSnapshot.builder().name("rdmo_" + name).help(help);
        points.forEach((labels, value) -> metric.dataPoint(
                GaugeDataPointSnapshot.builder().labels(labels).value(value).build()));
        metrics.add(metric.build());
    }
}
