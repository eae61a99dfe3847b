package io.rdmo.internal.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import com.sun.management.ThreadMXBean;
import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Status;
import io.rdmo.Target;
import io.rdmo.internal.engine.Stall;
import io.rdmo.internal.store.CheckedWords;
import io.rdmo.internal.store.Directory;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class MetricsTest extends MonitoredTest {
    /** A batch's header, one record's header, an append's operands and 100 bytes. */
    private static final int BATCH_BYTES = 56 + 8 + 32 + 100;

    private void appendThousand(Endpoint out) {
        try (Batch batch = out.batch()) {
            for (int i = 0; i < 1000; i++) {
                batch.append(tail, new byte[1]);
            }
            batch.commit();
        }
    }

    private static double sum(Map<String, Double> metrics, String name) {
        return metrics.entrySet().stream()
                .filter(series -> series.getKey().startsWith(name + "{"))
                .mapToDouble(Map.Entry::getValue)
                .sum();
    }

    @Test
    void eachGroupCountsItsRequestsWritesWordsAndTime() throws IOException {
        start();
        long before = System.nanoTime();
        try (Endpoint out = target.endpoint("e")) {
            for (int group = 1; group <= 3; group++) {
                appendThousand(out);
                awaitMetric("requests_applied_total{target=t}", group * 1000);
            }
        }
        double elapsed = (System.nanoTime() - before) / 1e9;

        Map<String, Double> metrics = metrics();
        assertThat(metrics)
                .containsEntry("memory_writes_total{target=t}", 6.0)
                .containsEntry("combining_ratio{target=t}", 500.0)
                .containsEntry("cache_misses_total{target=t}", 1.0)
                .containsEntry("cache_hits_total{target=t}", 2.0)
                .containsEntry("commit_duration_seconds_count{target=t}", 3.0)
                .containsEntry("commit_duration_seconds_bucket{target=t,le=+Inf}", 3.0)
                .containsEntry("backlog_bytes{target=t}", 0.0)
                .containsEntry("backlog_age_seconds{target=t}", 0.0);
        assertThat(metrics.get("commit_duration_seconds_sum{target=t}")).isStrictlyBetween(0.0, elapsed);
        assertThat(sum(metrics, "requests_refused_total") + sum(metrics, "stall_seconds_total"))
                .isZero();
    }

    @Test
    void aCommitGoesInTheFirstBucketThatHoldsIt() {
        Totals totals = new Totals();

        List.of(1_000L, 1_001L, 4_000L, 1_000_000_001L).forEach(totals::addCommit);

        assertThat(totals.commits).containsExactly(1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1);
        assertThat(totals.commitNanos).isEqualTo(1_000_006_002L);
    }

    @Test
    void countingAllocatesNothing() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        TargetMeter meter = new TargetMeter("t");
        int groups = 100_000;
        long before = threads.getCurrentThreadAllocatedBytes();

        for (int group = 0; group < groups; group++) {
            meter.applies(1);
            meter.refuses(1, Status.REGION_FULL);
            meter.stalls(null, Stall.FENCE);
            meter.commitBegins();
            meter.commitEnds(1, 1);
            meter.stalls(Stall.FENCE, null);
        }

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(groups);
    }

    @Test
    void refusalsCountByStatusAndOutliveTheirEndpoint() throws IOException {
        try (Endpoint out = target.endpoint("e")) {
            for (int i = 0; i < 7; i++) {
                out.append(tail, new byte[1000]);
            }
            out.fence().append(tail, new byte[1]);
            start();
            assertThatThrownBy(() -> out.flush(PATIENCE)).isInstanceOf(RefusedException.class);
        }
        target.dropEndpoint("e", PATIENCE);

        awaitMetric("requests_applied_total{target=t}", 5);
        assertThat(metrics())
                .containsEntry("requests_refused_total{status=REGION_FULL,target=t}", 3.0)
                .containsEntry("requests_refused_total{status=FENCE_BROKEN,target=t}", 1.0)
                .containsEntry("endpoints{target=t}", 0.0)
                .containsEntry("endpoints_stalled{cause=fence,target=t}", 0.0);
        assertThat(sum(metrics(), "requests_refused_total")).isEqualTo(4);
        assertThat(metric("stall_seconds_total{cause=fence,target=t}")).isPositive();
    }

    @Test
    void theBacklogIsAsOldAsItsFirstBatchThatHasNotRun() throws IOException {
        start();
        try (Endpoint one = target.endpoint("one");
                Endpoint two = target.endpoint("two")) {
            one.flush(PATIENCE);
            target.pause(PATIENCE);
            letTimePass();
            long earliest = System.currentTimeMillis();
            one.append(tail, new byte[100]);
            long latest = System.currentTimeMillis();
            letTimePass();
            one.append(tail, new byte[100]);
            two.append(tail, new byte[100]);

            for (int scrape = 0; scrape < 2; scrape++) {
                long least = System.currentTimeMillis() - latest;
                double millis = 1000 * metric("backlog_age_seconds{target=t}");
                // A batch bears the time of the kernel's last tick.
                assertThat(Math.round(millis)).isBetween(least, System.currentTimeMillis() - earliest + 100);
            }
            assertThat(metrics())
                    .containsEntry("backlog_requests{target=t}", 3.0)
                    .containsEntry("backlog_bytes{target=t}", 3.0 * BATCH_BYTES)
                    .containsEntry("backlog_largest_bytes{target=t}", 2.0 * BATCH_BYTES)
                    .containsEntry("backlog_limit_bytes", 1_048_576.0)
                    .containsEntry("target_paused{target=t}", 1.0)
                    .containsEntry("endpoints{target=t}", 2.0);

            target.pause("two", PATIENCE);
            target.resume();
            awaitMetric("backlog_bytes{target=t}", BATCH_BYTES);
            assertThat(metrics())
                    .containsEntry("target_paused{target=t}", 0.0)
                    .containsEntry("endpoints_paused{target=t}", 1.0);
        }
    }

    private static void letTimePass() {
        long start = System.currentTimeMillis();
        await().until(() -> System.currentTimeMillis() - start > 500);
    }

    @Test
    void eachNamedReaderShowsItsLagAndWhetherAFullRingWaitsForIt() throws IOException {
        Region ring = target.createRing("r", 256 + 1024);
        ring.createReader("down");
        ring.createReader("up");
        start();
        try (Endpoint out = target.endpoint("e");
                RingReader up = ring.reader("up")) {
            out.push(ring, new byte[248]);
            assertThat(up.next(PATIENCE)).isTrue();
            up.release();
            awaitMetric("reader_lag_bytes{reader=down,ring=r,target=t}", 256);
            assertThat(sum(metrics(), "reader_blocking")).isZero();

            for (int i = 0; i < 4; i++) {
                out.push(ring, new byte[248]);
            }
            awaitMetric("reader_blocking{reader=down,ring=r,target=t}", 1);
            awaitMetric("reader_lag_bytes{reader=up,ring=r,target=t}", 768);
            assertThat(metrics()).containsEntry("reader_blocking{reader=up,ring=r,target=t}", 0.0);

            ring.dropReader("down");
            awaitMetric("reader_lag_bytes{reader=up,ring=r,target=t}", 1024);
            awaitMetric("reader_blocking{reader=up,ring=r,target=t}", 0);
        }
    }

    @Test
    void aFullRingShowsItsFillAndItsStallsWhileTheyLast() throws IOException {
        String seconds = "stall_seconds_total{cause=ring,target=t}";
        String stalled = "endpoints_stalled{cause=ring,target=t}";
        Region ring = target.createRing("r", 256 + 1024);
        start();
        try (Endpoint one = target.endpoint("one");
                Endpoint two = target.endpoint("two");
                RingReader reader = ring.reader()) {
            one.push(ring, new byte[248]);
            awaitMetric("ring_fill_ratio{ring=r,target=t}", 0.25);
            for (int i = 0; i < 4; i++) {
                one.push(ring, new byte[248]);
            }
            awaitMetric(stalled, 1);
            two.push(ring, new byte[248]);
            awaitMetric(stalled, 2);
            assertThat(metric("ring_fill_ratio{ring=r,target=t}")).isOne();

            long outerStart = System.nanoTime();
            double before = metric(seconds);
            long innerStart = System.nanoTime();
            letTimePass();
            double inner = (System.nanoTime() - innerStart) / 1e9;
            assertThat(metric(seconds) - before).isBetween(2 * inner, 2 * (System.nanoTime() - outerStart) / 1e9);

            target.pause("two", PATIENCE);
            assertThat(metric(stalled)).isOne();
            target.resume("two");
            awaitMetric(stalled, 2);
            for (int i = 0; i < 6; i++) {
                assertThat(reader.next(PATIENCE)).isTrue();
                reader.release();
            }
            awaitMetric(stalled, 0);
            assertThat(metric(seconds)).isEqualTo(metric(seconds));
            assertThat(metric("ring_fill_ratio{ring=r,target=t}")).isZero();
        }
    }

    @Test
    void aHaltEndsTheStallsAndKeepsTheCountsAndTheBacklog() throws IOException {
        Region ring = target.createRing("r", 512);
        start();
        try (Endpoint out = target.endpoint("e")) {
            for (int i = 0; i < 3; i++) {
                out.push(ring, new byte[100]);
            }
            awaitMetric("endpoints_stalled{cause=ring,target=t}", 1);
            Files.write(target.region("log").path().orElseThrow(), new byte[0]);
            try (Endpoint other = target.endpoint("other")) {
                other.append(tail, new byte[100]);
            }

            awaitMetric("target_halted{target=t}", 1);
            awaitMetric("endpoints_stalled{cause=ring,target=t}", 0);
            assertThat(metrics())
                    .containsEntry("requests_applied_total{target=t}", 2.0)
                    .containsEntry("backlog_requests{target=t}", 2.0);
        }
    }

    @Test
    void aDamagedEndpointCountsAsHaltedAndItsBacklogStillAges() throws IOException {
        try (Endpoint out = target.endpoint("e")) {
            out.append(tail, new byte[100]);
        }
        target.endpoint("unreadable").close();
        Files.delete(queueFile("e"));
        Files.writeString(directory.resolve("targets/t/endpoints/unreadable/counters"), "garbage");
        start();

        awaitMetric("endpoints_halted{target=t}", 2);
        await().until(() -> metric("backlog_age_seconds{target=t}") > 0.3);
    }

    @Test
    void aPausedEndpointDoesNotHideThatAnotherIsBehind() throws IOException {
        for (String name : List.of("paused", "stuck")) {
            try (Endpoint out = target.endpoint(name)) {
                out.append(tail, new byte[100]);
            }
            target.pause(name, Duration.ZERO);
        }
        Files.delete(queueFile("stuck"));
        start();
        await().until(() -> metric("backlog_age_seconds{target=t}") > 0);
        assertThat(metric("backlog_unpaused_age_seconds{target=t}")).isZero();

        target.resume("stuck");

        await().until(() -> metric("backlog_unpaused_age_seconds{target=t}") > 0);
    }

    @Test
    void theDiskIsThatOfTheDirectory() throws IOException {
        start();

        assertThat(metric("disk_size_bytes"))
                .isEqualTo((double) Files.getFileStore(directory).getTotalSpace());
        await().untilAsserted(() -> assertThat(metric("disk_free_bytes"))
                .isCloseTo((double) Files.getFileStore(directory).getUsableSpace(), within(1e6)));
    }

    /** Copies one endpoint under other ids, since opening each endpoint would force the disk several times. */
    private void makeEndpoints(int count) throws IOException {
        target.endpoint("e1").close();
        Path endpoints = directory.resolve("targets/t/endpoints");
        try (Arena arena = Arena.ofConfined();
                Directory opened = Directory.observe(directory)) {
            MemorySegment counters = arena.allocate(4096, Long.BYTES)
                    .copyFrom(MemorySegment.ofArray(Files.readAllBytes(endpoints.resolve("e1/counters"))));
            CheckedWords words = new CheckedWords(endpoints, counters);
            for (int id = 2; id <= count; id++) {
                Path queue = Files.createDirectories(endpoints.resolve("e" + id + "/queue"));
                words.set(16, id);
                words.set(32, opened.target("t").endpoint("e" + id).stamp());
                Files.write(queue.resolveSibling("counters"), counters.toArray(ValueLayout.JAVA_BYTE));
            }
        }
    }

    @org.junit.jupiter.api.Tag("slow")
    @Test
    void thousandsOfEndpointsAndManyTargetsAndRingsStayWithinTheBound() throws IOException {
        makeEndpoints(2000);
        for (int i = 0; i < 99; i++) {
            Target more = rdmo.target("u" + i);
            for (int ring = 0; ring < 3; ring++) {
                more.createRing("r" + ring, 512);
            }
            try (Endpoint out = more.endpoint("e")) {
                out.push(more.region("r0"), new byte[56]);
            }
        }
        start();

        await().atMost(PATIENCE).until(() -> sum(metrics(), "requests_applied_total") == 99);
        Map<String, Double> metrics = metrics();
        assertThat(metrics)
                .hasSize(3250 + 257 + 3)
                .containsEntry("endpoints{target=t}", 2000.0)
                .containsEntry("requests_applied_total{target=(other)}", 36.0)
                .containsEntry("ring_fill_ratio{ring=(other),target=(other)}", 0.25);
        assertThat(page()).hasSizeLessThan(1 << 20);

        rdmo.target("a-newcomer").createRing("r", 512);
        awaitMetric("endpoints{target=(other)}", 36);
        assertThat(metrics().keySet()).isEqualTo(metrics.keySet());
    }

    @Test
    void promtoolFindsNoFaultInThePage() throws Exception {
        target.createRing("r", 512);
        start();
        try (Endpoint out = target.endpoint("e")) {
            appendThousand(out);
            out.flush(PATIENCE);
        }

        assertThat(promtool(page(), "check", "metrics")).isEqualTo("0: ");
        assertThat(promtool(page().replace("_applied_total", "_applied"), "check", "metrics"))
                .doesNotStartWith("0");
    }

    @Test
    void theManualListsJustThePagesMetricsAndItsRulesAreValid() throws Exception {
        target.createRing("r", 512).createReader("a");
        start();
        String manual = Files.readString(Path.of(System.getProperty("rdmo.checkout"), "docs", "monitoring.md"));
        List<String> names = matches("# TYPE (\\w+)", page());
        String rules = matches("(?s)```yaml\n(groups:.*?)```", manual).getFirst();

        assertThat(matches("(?m)^\\| `(rdmo_\\w+)", manual)).containsExactlyInAnyOrderElementsOf(names);
        assertThat(names).containsAll(matches("(rdmo_\\w+)", rules));
        Path file = Files.writeString(directory.resolve("rules.yml"), rules);
        assertThat(promtool("", "check", "rules", file.toString())).startsWith("0: ");
    }

    private static List<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    /** Returns promtool's exit status and output. Without promtool the test is skipped, or fails in CI. */
    private static String promtool(String input, String... arguments) throws IOException, InterruptedException {
        ProcessBuilder command = new ProcessBuilder("promtool").redirectErrorStream(true);
        command.command().addAll(List.of(arguments));
        Process process;
        try {
            process = command.start();
        } catch (IOException missing) {
            assertThat(Boolean.parseBoolean(System.getenv("CI")))
                    .as(missing.getMessage())
                    .isFalse();
            return abort("needs promtool");
        }
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return process.waitFor() + ": " + output;
    }
}
