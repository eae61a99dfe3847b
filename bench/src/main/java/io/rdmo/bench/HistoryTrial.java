package io.rdmo.bench;

import static java.nio.file.StandardOpenOption.READ;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.internal.history.Author;
import io.rdmo.internal.history.Blame;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.LiveBytes;
import io.rdmo.internal.history.ProgressListener;
import io.rdmo.internal.history.Range;
import io.rdmo.internal.history.ReplayFiles;
import io.rdmo.internal.history.Verdict;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Records some batched appends once. Each round then opens that history afresh, in this JVM's heap of 256 MiB. */
final class HistoryTrial implements Trial {
    enum Job {
        /** Rebuilds the region in a new file. */
        REPLAY,
        /** Finds the writer of the oldest record, and then the newest twenty of the pointer. */
        BLAME,
        /** Only reads the journal's and the queue's files, but for their holes. */
        READ
    }

    private static final int READ_BYTES = 256 << 10;

    private final Path directory;
    private final Job job;
    private final int count;
    private final Payloads payloads = new Payloads(Case.APPEND_64.recordBytes, 0);

    HistoryTrial(Path directory, Job job, long bytes) throws IOException {
        this.directory = directory;
        this.job = job;
        count = Math.toIntExact(bytes / payloads.size);
        Settings settings = new Settings(1, 4 * bytes + (1 << 20), Settings.DEFAULTS.backlogBytes(), false);
        try (Rdmo rdmo = Rdmo.open(directory);
                Child _ = WorkerProcess.start(directory, settings)) {
            Target target = rdmo.target("bench");
            Pointer tail = target.create("words", Long.BYTES).pointer(0, target.create("data", bytes));
            try (Endpoint out = target.endpoint("initiator")) {
                new Appends(tail, count).sendAndFlush(out, payloads);
            }
        }
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        try (Directory opened = Directory.observe(directory)) {
            TargetStore target = opened.target("bench");
            return switch (job) {
                case REPLAY -> Map.of(MAIN, replay(target));
                case BLAME -> Map.of(MAIN, blame(target, "data", 1), "pointer_ms", blame(target, "words", count));
                case READ -> Map.of(MAIN, read(target));
            };
        }
    }

    private double replay(TargetStore target) throws IOException {
        long start = System.nanoTime();
        try (History history = new History(target, ProgressListener.NONE);
                ReplayFiles files = new ReplayFiles(history, directory, Set.of("words", "data"))) {
            files.replay().run(null);
            double rate = Trial.rate(count, start);
            payloads.checkInOrder(count, files.image("data").orElseThrow().bytes());
            return rate;
        }
    }

    private static double blame(TargetStore target, String name, long expected) throws IOException {
        long start = System.nanoTime();
        StoredRegion region = target.catalogue().find(name).orElseThrow();
        Blame blame;
        try (History history = new History(target, ProgressListener.NONE);
                LiveBytes memory = LiveBytes.of(region.file())) {
            blame = new Blame(history, region.shape(), new Range(0, Long.BYTES), memory, 20);
        }
        double millis = Trial.millis(start);
        Author author = blame.writes().getFirst().author();
        if (author == null || author.sequence() != expected || blame.verdict() != Verdict.MATCHES) {
            throw new IllegalStateException(name + " is blamed on " + author + ", and memory " + blame.verdict());
        }
        return millis;
    }

    private double read(TargetStore target) throws IOException {
        long start = System.nanoTime();
        long total = 0;
        try (Arena arena = Arena.ofConfined();
                Stream<Path> queue = Files.walk(target.endpoint("initiator").queue())) {
            MemorySegment buffer = arena.allocate(READ_BYTES);
            for (Path file : Stream.concat(queue, Disk.list(target.journal()).stream())
                    .filter(Files::isRegularFile)
                    .toList()) {
                long size = Files.size(file);
                try (LiveBytes bytes = LiveBytes.of(file)) {
                    for (long at = bytes.nextData(0); at < size; at = bytes.nextData(at + READ_BYTES)) {
                        bytes.read(at, buffer.asSlice(0, Math.min(READ_BYTES, size - at)));
                        total += Math.min(READ_BYTES, size - at);
                    }
                }
            }
        }
        if (total < (long) count * payloads.size) {
            throw new IllegalStateException("the history has only " + total + " bytes");
        }
        return Trial.millis(start);
    }

    @Override
    public void close() {}
}
