package io.rdmo.internal.cli.history;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.history.Export;
import io.rdmo.internal.history.LiveBytes;
import io.rdmo.internal.history.ProgressListener;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.testing.Cells;
import io.rdmo.testing.HistoryFixture;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExportTest extends HistoryFixture {
    private Path export(String name) {
        Path copy = sandbox.file(name);
        done("export " + copy);
        return copy;
    }

    @Test
    void aCopyStandsAloneElsewhereAndAWorkerCanFinishItsBacklog() throws IOException {
        Path isChosen = Files.writeString(sandbox.file("placed.region"), "contents");
        done("region create placed --size 8 --file " + isChosen);
        sandbox.startWorker();
        target.endpoint("idle").close();
        try (Endpoint out = target.endpoint("a")) {
            out.append(tail, bytes("one "));
            out.append(tail.slice(0, 1), bytes("refused"));
            out.push(ring, bytes("held"));
            eventually().until(() -> done("status --json").contains("\"applied\":3"));
            sandbox.stopWorker();
            try (Batch batch = out.batch()) {
                batch.append(tail, bytes("two"));
                batch.checkpoint(42);
                batch.commit();
            }
        }
        String recorded = done("inspect --json");
        String status = done("status --json");

        Path copy = Files.move(export("copy"), sandbox.file("elsewhere"));
        Files.writeString(isChosen, "changed!");

        assertThat(done("inspect --json --dir " + copy)).isEqualTo(recorded);
        assertThat(done("status --json --dir " + copy)).isEqualTo(status);
        assertThat(done("read placed --dir " + copy)).isEqualTo("contents");
        assertThat(done("replay --verify --dir " + copy)).contains("placed: not covered: offset 0, length 8");
        assertThat(done("tail ring --dir " + copy)).isEqualTo("held\n");
        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy)) {
            try (Endpoint out = rdmo.target("default").endpoint("a")) {
                assertThat(out.checkpoint()).hasValue(42);
                assertThatThrownBy(() -> out.flush(PATIENCE)).hasMessageContaining("append 2 of a refused");
            }
            for (String name : List.of("idle", "new")) {
                try (Endpoint out = rdmo.target("default").endpoint(name)) {
                    out.flush(PATIENCE);
                }
            }
        }
        assertThat(done("read log --length 7 --dir " + copy)).isEqualTo("one two");
        done("replay --verify --dir " + copy);
        assertThat(tail.value()).isEqualTo(4);
    }

    /** Each scatter stamps the whole log, so a copy with two stamps, or another than the counter's, is torn. */
    @Tag("slow")
    @Test
    void underFullLoadWithHistoryExpiringACopyIsOfOneMomentAndNoCommandSeesAFault() throws Exception {
        sandbox.startWorker(Worker.builder().retainBytes(4 * MIB).backlogBytes(MIB));
        AtomicBoolean isDone = new AtomicBoolean();
        FutureTask<Void> load = new FutureTask<>(() -> as("load", out -> stamp(out, isDone)), null);
        Thread.ofPlatform().start(load);
        try {
            eventually().until(() -> words.counter(8) > 0 && !Files.exists(journalFile(1)));
            long before = 0;
            for (int round = 0; round < 3; round++) {
                Path copy = export("copy" + round);
                long stamp = checkStamps(copy);
                assertThat(stamp).isGreaterThan(before);
                before = stamp;
                assertThat(done("replay --verify --dir " + copy)).contains("log: memory matches in the 8 KiB compared");
                done("replay --verify");
                assertThat(done("blame log --offset 0 --length 8")).doesNotContain("differs");
            }
        } finally {
            isDone.set(true);
            load.get();
        }
    }

    private void stamp(Endpoint out, AtomicBoolean isDone) {
        Scatter scatter = new Scatter();
        byte[] stamp = new byte[Long.BYTES];
        for (long number = 1; !isDone.get(); number++) {
            MemorySegment.ofArray(stamp).set(I64, 0, number);
            scatter.clear().put(words, 8, stamp);
            LongStream.range(0, 1024).forEach(page -> scatter.put(log, page * 4096, stamp));
            out.scatter(scatter);
        }
    }

    private static long checkStamps(Path copy) throws IOException {
        try (Rdmo rdmo = Rdmo.open(copy);
                Directory directory = Directory.observe(copy);
                Counters counters = directory.target("default").endpoint("load").counters()) {
            MemorySegment bytes = rdmo.target("default").region("log").bytes();
            assertThat(LongStream.range(0, 1024)
                            .map(page -> bytes.get(I64, page * 4096))
                            .distinct())
                    .containsExactly(counters.appliedSequence());
            return counters.appliedSequence();
        }
    }

    /** Exports, and has something happen as that stage begins. */
    private Export export(Path copy, String stage, Runnable meanwhile) throws IOException {
        ProgressListener progressListener = new ProgressListener() {
            @Override
            public void begin(String begun) {
                if (begun.equals(stage)) {
                    meanwhile.run();
                }
            }
        };
        try (Directory directory = Directory.open(copy)) {
            return Export.of(
                    sandbox.store().target("default"),
                    directory.target("default"),
                    from -> Optional.of(LiveBytes.of(from.file())),
                    progressListener);
        }
    }

    @ParameterizedTest
    @CsvSource({"copying log, false", "catching up, true", "copying queues, false", "copying queues, true"})
    void aTargetThatGoesMeanwhileFailsTheExport(String stage, boolean isMadeAgain) {
        sandbox.startWorker();
        put("a", 0, "old");
        sandbox.stopWorker();

        assertThatThrownBy(() -> export(sandbox.file("copy"), stage, () -> {
                    assertThat(sandbox.directory()
                                    .resolve("targets/default")
                                    .toFile()
                                    .renameTo(sandbox.file("gone").toFile()))
                            .isTrue();
                    if (isMadeAgain) {
                        done("region create log --size 4m");
                    }
                }))
                .hasMessageContaining("dropped, moved or replaced meanwhile");
    }

    /** Gives a target a counter, and enqueues that many adds of 1 to it. */
    private void count(String name, int adds) {
        Target other = sandbox.open().target(name);
        Region counter = other.create("counter", 8);
        try (Endpoint out = other.endpoint("adder")) {
            IntStream.range(0, adds).forEach(_ -> out.add(counter, 0, 1));
        }
    }

    @Test
    void allCopiesEveryTargetWithItsBacklogAndItsPauseAndHoldsNone() throws IOException {
        sandbox.startWorker();
        count("busy", 300);
        count("paused", 0);
        done("pause --target paused");
        count("paused", 7);
        Path copy = sandbox.file("copy");

        assertThat(rdmo(0, "export --all " + copy).err())
                .contains("exported target busy", "exported target default", "exported target paused");

        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy)) {
            assertThat(done("status --target paused --dir " + copy)).contains("the target is paused");
            assertThat(rdmo.target("paused").region("counter").counter(0)).isZero();
            rdmo.target("paused").resume();
            Map.of("busy", 300, "paused", 7).forEach((name, adds) -> {
                try (Endpoint out = rdmo.target(name).endpoint("adder")) {
                    out.flush(PATIENCE);
                }
                assertThat(rdmo.target(name).region("counter").counter(0)).isEqualTo((long) adds);
            });
        }
    }

    @ParameterizedTest
    @CsvSource({"REBOOT, true", "COPY, true", "REBOOT, false"})
    void aHoldTravelsWithTheCopyEvenIfNoWorkerHasSetItYet(Hold hold, boolean isSet) throws IOException {
        count("held", 3);
        TargetStore store = sandbox.store().target("held");
        if (isSet) {
            store.hold(hold);
        } else {
            store.control().setUnforcedBoot(Cells.ANOTHER_BOOT);
        }
        Path copy = sandbox.file("copy");

        done("export --all " + copy);

        assertThat(done("status --target held --dir " + copy)).contains(hold.explain());
        assertThat(done("status --dir " + copy)).doesNotContain("held");
        done("resume --target held --dir " + copy);
        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy);
                Endpoint out = rdmo.target("held").endpoint("adder")) {
            out.flush(PATIENCE);
            assertThat(rdmo.target("held").region("counter").counter(0)).isEqualTo(3);
        }
    }

    @Test
    void aCopyThatLacksMemoryWhichGoesOnChangingIsHeld() throws IOException {
        sandbox.startWorker();
        put("a", 0, "x");
        Path copy = sandbox.file("copy");

        try (Directory directory = Directory.open(copy)) {
            TargetStore exported = directory.target("default");
            Export.of(sandbox.store().target("default"), exported, _ -> Optional.empty(), ProgressListener.NONE);

            assertThat(exported.hold()).hasValue(Hold.COPY);
        }
    }

    @Test
    void allNamesTheTargetOfAGapAndStillMakesTheCopy() {
        sandbox.startWorker();
        count("whole", 1);
        put("a", 0, "x");
        target.dropEndpoint("a", PATIENCE);
        Path copy = sandbox.file("copy");

        assertThat(rdmo(1, "export --all " + copy).err())
                .contains("target default: gap: ")
                .doesNotContain("target whole: gap");
        assertThat(done("read table --length 1 --dir " + copy)).isEqualTo("x");
    }

    @ParameterizedTest
    @ValueSource(strings = {"control", "catalogue", "regions/counter.1"})
    void oneDamagedTargetLeavesNothingOfTheOthers(String file) throws IOException {
        count("spoilt", 1);
        Path spoilt = sandbox.directory().resolve("targets/spoilt").resolve(file);
        Files.delete(spoilt);
        if (!file.startsWith("regions")) {
            Files.writeString(spoilt, "not what rdmo wrote");
        }
        Path copy = sandbox.file("copy");

        assertThat(rdmo(3, "export --all " + copy).err())
                .contains("nothing was exported", "target spoilt", spoilt.toString(), "--target");
        assertThat(copy.toFile().list()).isNullOrEmpty();
        done("export --target default " + copy);
    }

    @Test
    void allRefusesATargetAndADirectoryThatHasNone() throws IOException {
        Path copy = sandbox.file("copy");
        Path empty = Files.createDirectory(sandbox.file("empty"));

        assertThat(rdmo(2, "export --all --target default " + copy).err()).contains("give only one of them");
        assertThat(rdmo(2, "export --all " + copy + " --dir " + empty).err()).contains("no targets yet");
        Rdmo.open(empty).close();
        assertThat(rdmo(2, "export --all " + copy + " --dir " + empty).err()).contains("nothing to export");
        assertThat(copy).doesNotExist();
    }

    @Test
    void itsBacklogNamesNoRegionThatItLacks() throws IOException {
        sandbox.startWorker();
        put("a", 0, "early");
        Path copy = sandbox.file("copy");

        export(copy, "catching up", () -> {
            Region late = target.create("late", 8);
            as("a", out -> out.add(late, 0, 1));
            as("b", out -> out.add(late, 0, 1));
        });

        assertThat(done("region list --dir " + copy)).doesNotContain("late");
        assertThat(fields(done("inspect --json --dir " + copy), "endpoint", "op", "status"))
                .containsExactly("a scatter APPLIED", "a flush APPLIED");
    }

    @Test
    void anEndpointThatIsMadeAgainMeanwhileIsAGapAndNotItsNamesake() throws IOException {
        sandbox.startWorker();
        put("a", 0, "old");
        Path copy = sandbox.file("copy");

        Export export = export(copy, "copying queues", () -> {
            target.dropEndpoint("a", PATIENCE);
            put("a", 0, "new");
        });

        assertThat(export.losses().listed())
                .singleElement()
                .satisfies(gap -> assertThat(gap.why()).contains("was dropped"));
        assertThat(rdmo(1, "inspect --dir " + copy).out()).doesNotContain("new");
    }

    @Test
    void itGoesOnlyIntoAnEmptyDirectoryOutsideTheOriginal() throws IOException {
        Path taken = Files.createDirectory(sandbox.file("taken"));
        Path file = Files.writeString(taken.resolve("file"), "mine");

        assertThat(rdmo(2, "export " + taken).err()).contains("is not empty");
        assertThat(rdmo(2, "export " + file).err()).contains("is not a directory");
        assertThat(rdmo(2, "export " + sandbox.directory().resolve("targets/x")).err())
                .contains("rdmo's own files");
        assertThat(Disk.list(taken)).containsExactly(file);
        assertThat(Disk.list(export("new/deep")))
                .map(path -> path.getFileName().toString())
                .containsExactly("bells", "locks", "targets");
    }
}
