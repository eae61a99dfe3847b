package io.rdmo.it.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.StorageFixture;
import io.rdmo.worker.Worker;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Watches the system calls of a worker, to see what it forces and in which order. */
class SyncOrderTest extends StorageFixture {
    private static final Pattern MAPPED =
            Pattern.compile("mmap\\(\\w+, (\\d+), .*<(/.*)>, \\w+\\) += 0x(\\p{XDigit}+)");
    private static final Pattern MAPPING_FORCED = Pattern.compile("msync\\(0x(\\p{XDigit}+), \\d+, MS_SYNC\\) += 0");
    private static final Pattern FILE_FORCED = Pattern.compile("f(?:data)?sync\\(\\d+<(/.*)>\\) += 0");

    /** The forces of a first group's journal and batches. */
    private static final List<String> ROUND = List.of("queue file", "part", "queue", "journal file", "journal");

    private record Mapping(long address, long length, String file) {}

    /** Serves one flush of {@code sensor}, and marks in the trace when the counters first answer it. */
    static final class Traced {
        private Traced() {}

        public static void main(String[] arguments) throws IOException {
            Path directory = Path.of(arguments[0]);
            try (Directory opened = Directory.open(directory);
                    Counters counters =
                            opened.target("default").endpoint("sensor").counters();
                    Worker _ = Worker.builder().sync(true).start(directory)) {
                while (counters.appliedSequence() < counters.tail().sequence()) {
                    Thread.onSpinWait();
                }
                Disk.force(Files.createFile(directory.resolveSibling("answered")));
            }
        }
    }

    /** Waits for a flush after each append, and then pauses. It marks its start, each answer and the pause in the trace. */
    static final class Waiting {
        static final int ANSWERS = 100;

        private Waiting() {}

        public static void main(String[] arguments) throws IOException {
            Path directory = Path.of(arguments[0]);
            Path mark = Files.createFile(directory.resolveSibling("answered"));
            try (Worker _ = Worker.builder().sync(true).start(directory);
                    Rdmo rdmo = Rdmo.open(directory);
                    Endpoint out = rdmo.target("default").endpoint("sensor")) {
                Target target = rdmo.target("default");
                Pointer tail = target.region("tails").pointer(0, target.region("log"));
                Disk.force(mark);
                for (int number = 1; number <= ANSWERS; number++) {
                    long flush;
                    try (Batch batch = out.batch()) {
                        batch.append(tail, record(number));
                        flush = batch.startFlush();
                    }
                    out.awaitFlush(flush, PATIENCE);
                    Disk.force(mark);
                }
                target.pause(PATIENCE);
                Disk.force(mark);
            }
        }
    }

    /** Opens an endpoint with a memo between two marks in the trace. A worker then starts, and stops cleanly. */
    static final class WithMemo {
        private WithMemo() {}

        public static void main(String[] arguments) throws IOException {
            Path directory = Path.of(arguments[0]);
            Path mark = Files.createFile(directory.resolveSibling("answered"));
            try (Rdmo rdmo = Rdmo.open(directory)) {
                Target target = rdmo.target("default");
                Disk.force(mark);
                try (Endpoint out = target.endpointWithMemo("sensor", 8)) {
                    Disk.force(mark);
                    out.startFlush();
                }
                try (Worker _ = Worker.builder().sync(true).start(directory)) {
                    target.pause(PATIENCE);
                }
            }
        }
    }

    @BeforeEach
    void needStrace() {
        boolean hasStrace = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(bin -> Files.isExecutable(Path.of(bin, "strace")));
        assumeTrue(hasStrace || "true".equals(System.getenv("CI")), "strace is not installed");
    }

    @Tag("slow")
    @Test
    void aFlushIsAnsweredAfterItsQueueAndJournalAreForcedAndASyncPointForcesTheRest()
            throws IOException, InterruptedException {
        List<String> forced = forcedFiles(trace(Waiting.class));

        assertThat(logged()).isEqualTo(numbers(1, Waiting.ANSWERS));
        List<List<String>> steps = Stream.of(String.join(",", forced).split(",?answered,?", -1))
                .map(step -> List.of(step.split(",")))
                .toList();
        List<List<String>> answers = steps.subList(1, 1 + Waiting.ANSWERS);
        assertThat(answers).allSatisfy(answer -> assertThat(answer).contains("queue file", "journal file"));
        assertThat(answers.getFirst())
                .as("new names, and where a redo starts")
                .contains("part", "queue", "journal", "control");
        assertThat(answers)
                .filteredOn(answer -> answer.size() == 2)
                .as("all but the first, and those around each second's sync point")
                .hasSizeGreaterThan(Waiting.ANSWERS * 3 / 4);
        List<String> afterLastGroup = Stream.concat(answers.getLast().stream(), steps.get(1 + Waiting.ANSWERS).stream())
                .toList();
        assertThat(afterLastGroup)
                .containsSubsequence("queue file", "log", "counters", "journal file", "control")
                .containsSubsequence("queue file", "tails", "counters");
        assertThat(forced).as("the record of a clean stop").endsWith("control", ".last-run", "default");
    }

    @Test
    void inAChosenFileAFlushIsAnsweredOnlyAfterItsPayloadsWordsAndMarkAreForcedToo()
            throws IOException, InterruptedException {
        tail = tails.pointer(0, target.create("chosen", MIB, sandbox.file("chosen")));
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 3);
            out.startFlush();
        }

        List<String> forced = forcedFiles(trace(Traced.class));

        assertThat(tail.value()).isEqualTo(3 * RECORD_BYTES);
        List<String> group = forced.subList(forced.indexOf("chosen") - ROUND.size(), forced.size());
        assertThat(group.subList(0, 5)).containsExactlyInAnyOrderElementsOf(ROUND);
        assertThat(group.subList(5, 8)).containsExactly("chosen", "tails", "journal file");
        // The journal's record covers the progress until then, so the answer need not wait for it.
        // Retention forces the counters again if it meets the drained endpoint before the worker stops.
        assertThat(group.subList(8, group.size() - 3))
                .containsOnly("answered", "counters")
                .containsOnlyOnce("answered");
    }

    @Tag("slow")
    @Test
    void aGuardAndARingsHeaderAreForcedBeforeTheRowAndTheRecordAndAgainAfterThem()
            throws IOException, InterruptedException {
        Guard guard = target.create("guards", 8).guard(0);
        Region ring = target.createRing("events", 4096);
        try (Endpoint out = target.endpoint("sensor");
                Batch batch = out.batch()) {
            batch.scatter(new Scatter().guard(guard).put(log, 0, record(1)));
            batch.push(ring, record(2));
            batch.startFlush();
        }

        List<String> forced = forcedFiles(trace(Traced.class));

        byte[] row = new byte[RECORD_BYTES];
        assertThat(guard.read(log, 0, row, PATIENCE)).isEqualTo(2);
        assertThat(row).isEqualTo(record(1));
        assertThat(ring.reader().next()).isTrue();
        List<String> group = forced.subList(
                Math.min(forced.indexOf("queue file"), forced.indexOf("journal file")) - 1, forced.size());
        assertThat(group.getFirst()).isEqualTo("events");
        assertThat(group.subList(1, 6)).containsExactlyInAnyOrderElementsOf(ROUND);
        assertThat(group.subList(6, 8)).containsExactlyInAnyOrder("guards", "events");
        assertThat(group.subList(8, 10)).containsExactlyInAnyOrder("log", "events");
        assertThat(group.subList(10, 12)).containsExactlyInAnyOrder("guards", "events");
        assertThat(group.get(12)).isEqualTo("journal file");
    }

    @Tag("slow")
    @Test
    void aPushIsAnsweredAfterItsRecordIsForcedAndThenItsRingsHeader() throws IOException, InterruptedException {
        Region ring = target.createRing("events", MIB);
        try (Endpoint out = target.endpoint("sensor");
                Batch batch = out.batch()) {
            batch.push(ring, new byte[MIB / 4]);
            batch.startFlush();
        }

        List<String> calls = trace(Traced.class);

        List<String> forced = forcedFiles(calls);
        assertThat(forced.subList(forced.indexOf("queue file"), forced.indexOf("answered")))
                .startsWith("queue file", "part", "queue", "journal file", "journal", "control", "events", "events");
        long recordEnd = RingLayout.DATA + RingLayout.recordBytes(MIB / 4);
        assertThat(String.join(" ", calls))
                .containsPattern("sync_file_range\\(\\d+<[^>]*/journal/.*fdatasync\\([^)]*\\.cq4>")
                .containsPattern(
                        "msync\\(\\w+, %d, .* msync\\(\\w+, %d, .*/answered>".formatted(recordEnd, RingLayout.DATA));
    }

    @Tag("slow")
    @Test
    void aMemosMarkIsForcedBeforeItsUseAndIsRemovedOnlyAfterTheMemoIsForced() throws IOException, InterruptedException {
        target.endpoint("sensor").close();

        List<String> forced = forcedFiles(trace(WithMemo.class));

        assertThat(forced.subList(forced.indexOf("answered"), forced.lastIndexOf("answered")))
                .contains("counters");
        assertThat(forced.subList(forced.lastIndexOf("answered"), forced.size()))
                .containsSubsequence("memo", "sensor", "counters", ".last-run");
    }

    private List<String> trace(Class<?> main) throws IOException, InterruptedException {
        Path trace = sandbox.file("trace");
        Path output = sandbox.file("output");
        Process worker = new ProcessBuilder(
                        "strace",
                        "--seccomp-bpf",
                        "-f",
                        "-y",
                        "-z",
                        "-e",
                        "trace=mmap,msync,fsync,fdatasync,sync_file_range",
                        "-o",
                        trace.toString(),
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "@" + Path.of(System.getProperty("rdmo.checkout"), "bin", "jvm.options"),
                        "-cp",
                        System.getProperty("java.class.path"),
                        main.getName(),
                        sandbox.directory().toString())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(worker.waitFor(PATIENCE)).as("exited").isTrue();
            assertThat(worker.exitValue()).as(Files.readString(output)).isZero();
        } finally {
            worker.descendants().forEach(ProcessHandle::destroyForcibly);
            worker.destroyForcibly().waitFor();
        }
        return Files.readAllLines(trace);
    }

    private static List<String> forcedFiles(List<String> calls) {
        List<Mapping> mappings = new ArrayList<>();
        List<String> forced = new ArrayList<>();
        for (String call : calls) {
            Matcher mapped = MAPPED.matcher(call);
            Matcher mapping = MAPPING_FORCED.matcher(call);
            Matcher file = FILE_FORCED.matcher(call);
            if (mapped.find()) {
                mappings.addFirst(new Mapping(
                        Long.parseLong(mapped.group(3), 16), Long.parseLong(mapped.group(1)), mapped.group(2)));
            } else if (mapping.find()) {
                long address = Long.parseLong(mapping.group(1), 16);
                forced.add(kind(mappings.stream()
                        .filter(each -> address >= each.address && address < each.address + each.length)
                        .findFirst()
                        .orElseThrow()
                        .file));
            } else if (file.find()) {
                forced.add(kind(file.group(1)));
            }
        }
        return forced;
    }

    private static String kind(String path) {
        if (path.endsWith(".cq4")) {
            return "queue file";
        } else if (path.matches(".*/journal/\\d+")) {
            return "journal file";
        } else if (path.matches(".*/queue/\\d+")) {
            return "part";
        }
        return path.replaceAll(".*/|\\.\\d+$", "");
    }
}
