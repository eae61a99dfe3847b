package io.rdmo.internal.cli.storage;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.internal.ops.AddOp;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.ops.RegionOperand;
import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.queue.QueueRecovery;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.SegmentFiles;
import io.rdmo.internal.worker.HistoryLocks;
import io.rdmo.testing.Cells;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Replays;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.wire.DocumentContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A writer that streams gets its expired files back, and their old bytes are never taken for requests. */
class ReuseTest extends StorageFixture {
    private static final int FILE_BYTES = 64 * MIB;

    private static final int EMPTY_CLAIM_BYTES = 12;

    private final Map<Object, Path> namesByInode = new HashMap<>();
    private final Set<Path> reused = new HashSet<>();
    private Counters counters;

    @BeforeEach
    void startWorker() throws IOException {
        sandbox.startWorker(Worker.builder().retainBytes(16 * MIB));
        target.endpoint("sensor").close();
        counters = sandbox.own(store.endpoint("sensor").counters());
    }

    private Path part() throws IOException {
        return Disk.list(queue()).getLast();
    }

    private List<Path> spares() throws IOException {
        return Disk.list(part()).stream()
                .filter(file -> file.toString().endsWith(".spare"))
                .toList();
    }

    private Path newestFile() throws IOException {
        return file(counters.newestFile());
    }

    private Path file(int number) throws IOException {
        String name = DateTimeFormatter.ofPattern("yyyyMMdd-HHmm'V.cq4'")
                .format(Instant.ofEpochSecond(number * 300L).atOffset(ZoneOffset.UTC));
        return part().resolve(name);
    }

    /** Whether the writer is in a file that has had another name. A new file in an old inode has another birth time. */
    private boolean isInReusedFile() throws IOException {
        for (Path file : Stored.queueFiles(queue())) {
            try {
                Path earlier = namesByInode.put(FileIdentity.of(file), file);
                if (earlier != null && !earlier.equals(file)) {
                    reused.add(file);
                }
            } catch (NoSuchFileException expired) {
                // It is seen again under its next name.
            }
        }
        return reused.contains(newestFile());
    }

    private void streamUntil(Endpoint out, Callable<Boolean> condition) {
        eventually().until(() -> {
            StreamerMain.send(target, out, 32);
            out.flush(PATIENCE);
            return condition.call();
        });
    }

    private void assertEachBatchRanOnce(Endpoint out) {
        StreamerMain.send(target, out, 3);
        out.flush(PATIENCE);
        long batches = out.checkpoint().orElseThrow();
        byte[] block = new byte[StreamerMain.BLOCK_BYTES];
        Arrays.fill(block, (byte) batches);
        assertThat(tails.counter(8)).isEqualTo(batches);
        assertThat(log.bytes().asSlice(0, block.length).mismatch(MemorySegment.ofArray(block)))
                .isEqualTo(-1);
        assertThat(skipDamage()).contains("found no damage");
        Replays.assertMatch(sandbox.directory(), "default", "log", "tails");
    }

    private static boolean isZeroFrom(Path file, int offset) throws IOException {
        // Each excerpt's header stays, and is followed by its version.
        byte[] rest = Stored.read(file, offset, FILE_BYTES - offset);
        return IntStream.range(0, rest.length).filter(at -> rest[at] != 0).count() < 100;
    }

    @Tag("slow")
    @Test
    void expiredFilesComeBackAndAClosedWriterLeavesNoneOfTheirOldBytes() throws IOException {
        Endpoint out = target.endpoint("sensor");
        streamUntil(out, this::isInReusedFile);
        assertEachBatchRanOnce(out);
        Path copy = sandbox.file("copy");
        rdmo("export", copy.toString());
        Path exported = copy.resolve(sandbox.directory().relativize(newestFile()));
        int end = Position.offset(counters.tail().end());

        out.close();

        assertThat(isZeroFrom(exported, end)).isTrue();
        assertThat(isZeroFrom(newestFile(), end)).isTrue();
        assertThat(Stored.queueFiles(queue())).endsWith(newestFile());
        assertThat(spares()).isEmpty();
    }

    @Tag("slow")
    @Test
    void chroniclesTailerFindsOnlyTheNewExcerptsOfAReusedFile() throws IOException {
        Endpoint out = target.endpoint("sensor");
        streamUntil(out, this::isInReusedFile);
        sandbox.stopWorker();
        out.close();
        List<Long> firstSequences = new ArrayList<>();

        try (ChronicleQueue queue = ChronicleQueue.singleBuilder(part())
                        .rollCycle(RollCycles.FIVE_MINUTELY)
                        .blockSize(FILE_BYTES)
                        .readOnly(true)
                        .build();
                ExcerptTailer tailer = queue.createTailer()) {
            assertThat(tailer.moveToIndex(RollCycles.FIVE_MINUTELY.toIndex(counters.newestFile(), 0)))
                    .isTrue();
            for (boolean isPresent = true; isPresent; ) {
                try (DocumentContext excerpt = tailer.readingDocument()) {
                    isPresent = excerpt.isPresent();
                    if (isPresent && excerpt.wire().bytes().readRemaining() > EMPTY_CLAIM_BYTES) {
                        long first = (excerpt.wire().bytes().readPosition() + 8 + 7) & ~7;
                        firstSequences.add(excerpt.wire().bytes().readLong(first + 16));
                    }
                }
            }
        }

        assertThat(firstSequences).hasSize(4).endsWith(0L, 0L, 0L);
        assertThat(firstSequences.getFirst())
                .isBetween(counters.tail().sequence() - 65, counters.tail().sequence());
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWriterThatIsKilledInAReusedFileLosesAndDoublesNothing(boolean powerFails) throws Exception {
        Jvm streamer = Jvm.brief(sandbox, StreamerMain.class);
        // The streamer removes the part of the writer before it, which wrote nothing.
        eventually().until(() -> counters.tail().sequence() > 0 && isInReusedFile());
        streamer.signal("STOP");
        eventually().until(() -> counters.appliedVolume() >= counters.tail().volume());
        sandbox.stopWorker();
        streamer.kill();
        long enqueued = counters.tail().checkpoint();
        if (powerFails) {
            leaveOldBatchAfterTheLast();
            Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
        }

        sandbox.startWorker(Worker.builder().retainBytes(16 * MIB));
        Endpoint out = target.endpoint("sensor");

        assertThat(out.checkpoint().orElseThrow()).isBetween(enqueued, enqueued + 1);
        assertEachBatchRanOnce(out);
        try (Stream<Path> files = Files.walk(queue())) {
            assertThat(files).noneMatch(file -> file.toString().endsWith(".spare"));
        }
    }

    /** How far the reuse of an old file has come. */
    enum Step {
        EXPOSED,
        HEAD_BLANKED,
        RENAMED,
        /** Power loss can keep the rename, and lose the blanking before it. */
        RENAMED_WITH_ITS_OLD_HEAD
    }

    @ParameterizedTest
    @EnumSource
    void aReuseThatIsCutShortAtAnyStepRunsNothingOld(Step step) throws Exception {
        try (Endpoint out = target.endpoint("sensor")) {
            StreamerMain.send(target, out, 5);
            out.flush(PATIENCE);
        }
        sandbox.stopWorker();
        int number = counters.newestFile();
        boolean isRenamed = step.compareTo(Step.RENAMED) >= 0;
        Path old = isRenamed ? file(number + 1) : new SegmentFiles(part(), ".spare").path(number);
        Files.write(old, Stored.read(newestFile(), 0, 2 * MIB));
        if (step == Step.HEAD_BLANKED || step == Step.RENAMED) {
            Stored.write(old, 0, new byte[64 << 10]);
        }
        counters.setOpen(true);
        if (step == Step.RENAMED_WITH_ITS_OLD_HEAD) {
            Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
        }

        sandbox.startWorker();
        Endpoint out = target.endpoint("sensor");

        assertThat(out.checkpoint()).hasValue(5);
        assertEachBatchRanOnce(out);
        assertThat(old).doesNotExist();
    }

    /** The zero after the last batch is lost. There lies a batch that would follow, but for the file it was written to. */
    private void leaveOldBatchAfterTheLast() throws IOException {
        store.endpoint("sensor").whileIdle(() -> QueueRecovery.repair(store.endpoint("sensor"), counters));
        Counters.Tail end = counters.tail();
        BatchWriter old = new BatchWriter();
        AddOp.write(old, new RegionOperand(OpsTable.ADD.code(), 1), 8, 1000);
        old.seal(end.sequence() + 1, 0, end.volume(), 0, 0);
        int salt = CommitWord.salt(counters.id(), end.end() - Position.of(2, 0));
        old.putLong(0, CommitWord.salted(old.bytes().get(I64, 0), salt));
        byte[] bytes = old.bytes().asSlice(0, old.length()).toArray(I8);
        Stored.write(file(Position.file(end.end())), Position.offset(end.end()), bytes);
    }

    @Tag("slow")
    @Test
    void noFileChangesUnderAReaderOfHistory() throws IOException {
        Endpoint out = target.endpoint("sensor");
        streamUntil(out, () -> counters.reusingPart() != 0);
        try (HistoryLocks reader = HistoryLocks.forReader(store);
                Arena arena = Arena.ofConfined()) {
            int number = counters.newestFile();
            MemorySegment mapped = Disk.map(newestFile(), 4 * MIB, MapMode.READ_ONLY, arena);
            streamUntil(out, () -> counters.newestFile() > number);
            MemorySegment before = arena.allocate(mapped.byteSize()).copyFrom(mapped);

            // It has moved on, as far as retention can tell, and still has the file mapped.
            reader.releaseBefore(1_000_000);
            streamUntil(out, () -> counters.newestFile() > number + 3);

            assertThat(Position.file(counters.historyStart())).isGreaterThan(number);
            assertThat(mapped.mismatch(before)).isEqualTo(-1);
        }
    }

    @Tag("slow")
    @Test
    void aWriterThatFallsQuietGivesItsDiskBackAndGoesOn() throws Exception {
        Endpoint out = target.endpoint("sensor");
        streamUntil(out, this::isInReusedFile);

        eventually().until(() -> counters.reusingPart() == 0);

        eventually().untilAsserted(() -> {
            store.announce();
            assertThat(Stored.allocatedBytes(queue())).isLessThan(16 * MIB + 12 * MIB);
        });
        assertThat(sandbox.mappings()).noneMatch(file -> file.endsWith("(deleted)"));
        int number = counters.newestFile();
        streamUntil(out, () -> counters.newestFile() > number + 1);
        assertEachBatchRanOnce(out);
    }

    @Test
    void theJournalGetsItsExpiredFilesBackToo() throws IOException {
        Endpoint out = target.endpoint("sensor");
        Path spare = path("journal.spare");
        streamUntil(out, () -> {
            sandbox.stopWorker();
            boolean hasSpare = Files.exists(spare);
            if (!hasSpare) {
                sandbox.startWorker(Worker.builder().retainBytes(16 * MIB));
            }
            return hasSpare;
        });
        FileIdentity identity = FileIdentity.of(spare);

        sandbox.startWorker();
        streamUntil(out, () -> !Files.exists(spare));

        List<FileIdentity> files = new ArrayList<>();
        for (Path file : Disk.list(store.journal())) {
            files.add(FileIdentity.of(file));
        }
        assertThat(files).contains(identity);
        assertEachBatchRanOnce(out);
    }

    @Tag("slow")
    @Test
    void atMostOneFileIsEverAheadOfTheNewestThatReadersKnow() throws Exception {
        Jvm streamer = Jvm.brief(sandbox, StreamerMain.class);
        eventually().until(() -> counters.reusingPart() != 0);
        int last = counters.newestFile() + 8;

        for (int newest = 0; newest < last && streamer.isAlive(); ) {
            int known = counters.newestFile();
            boolean hasSecondAhead = Files.exists(file(known + 2));
            newest = counters.newestFile();
            assertThat(hasSecondAhead && newest == known).isFalse();
        }

        assertThat(streamer.isAlive()).isTrue();
    }

    @Test
    void onlyFourWritersOfATargetKeepFilesReady() throws IOException {
        for (int i = 0; i < 4; i++) {
            assertThat(sandbox.own(store.endpoint("other").countAsStreaming())).isNotNull();
        }
        Endpoint out = target.endpoint("sensor");
        int number = counters.newestFile();

        streamUntil(out, () -> counters.newestFile() > number);

        assertThat(counters.reusingPart()).isZero();
        assertThat(Stored.queueFiles(queue())).endsWith(newestFile());
    }
}
