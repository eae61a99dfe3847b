package io.rdmo.it.storage;

import static io.rdmo.it.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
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
import org.junit.jupiter.api.Test;

/** Watches the system calls of a worker, to see what it forces and in which order. */
class SyncOrderTest extends Fixture {
    private static final Pattern MAPPED =
            Pattern.compile("mmap\\(\\w+, (\\d+), .*<(/.*)>, \\w+\\) += 0x(\\p{XDigit}+)");
    private static final Pattern MAPPING_FORCED = Pattern.compile("msync\\(0x(\\p{XDigit}+), \\d+, MS_SYNC\\) += 0");
    private static final Pattern FILE_FORCED = Pattern.compile("f(?:data)?sync\\(\\d+<(/.*)>\\) += 0");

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

    @BeforeEach
    void needStrace() {
        boolean hasStrace = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(bin -> Files.isExecutable(Path.of(bin, "strace")));
        assumeTrue(hasStrace || "true".equals(System.getenv("CI")), "strace is not installed");
    }

    @Test
    void aFlushIsAnsweredOnlyAfterItsQueueJournalPayloadsWordsAndMarkAreForced()
            throws IOException, InterruptedException {
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 3);
            out.startFlush();
        }

        List<String> forced = forcedFiles(trace());

        assertThat(logged()).containsExactly(1, 2, 3);
        List<String> group = forced.subList(forced.indexOf("queue file"), forced.size());
        assertThat(group)
                .startsWith("queue file", "part", "queue", "journal file", "journal", "log", "tails", "journal file");
        // The journal's record covers the progress until then, so the answer need not wait for it.
        // Retention forces the counters again if it meets the drained endpoint before the worker stops.
        assertThat(group.subList(8, group.size() - 3))
                .containsOnly("answered", "counters")
                .containsOnlyOnce("answered");
        assertThat(group).as("the record of a clean stop").endsWith("control", ".last-run", "default");
    }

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

        List<String> forced = forcedFiles(trace());

        byte[] row = new byte[RECORD_BYTES];
        assertThat(guard.read(log, 0, row, PATIENCE)).isEqualTo(2);
        assertThat(row).isEqualTo(record(1));
        assertThat(ring.reader().next()).isTrue();
        List<String> group = forced.subList(forced.indexOf("queue file"), forced.size());
        assertThat(group).startsWith("queue file", "part", "queue", "events", "journal file", "journal");
        assertThat(group.subList(6, 8)).containsExactlyInAnyOrder("guards", "events");
        assertThat(group.subList(8, 10)).containsExactlyInAnyOrder("log", "events");
        assertThat(group.subList(10, 12)).containsExactlyInAnyOrder("guards", "events");
        assertThat(group.get(12)).isEqualTo("journal file");
    }

    private List<String> trace() throws IOException, InterruptedException {
        Path trace = sandbox.file("trace");
        Path output = sandbox.file("output");
        Process worker = new ProcessBuilder(
                        "strace",
                        "--seccomp-bpf",
                        "-f",
                        "-y",
                        "-z",
                        "-e",
                        "trace=mmap,msync,fsync,fdatasync",
                        "-o",
                        trace.toString(),
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "@" + Path.of(System.getProperty("rdmo.checkout"), "bin", "jvm.options"),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Traced.class.getName(),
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
