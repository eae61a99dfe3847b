package io.rdmo.internal.cli.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.internal.history.Export;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.LiveBytes;
import io.rdmo.internal.history.ProgressListener;
import io.rdmo.internal.history.RegionImage;
import io.rdmo.internal.history.Replay;
import io.rdmo.internal.history.ReplayFiles;
import io.rdmo.internal.history.Verification;
import io.rdmo.internal.store.Directory;
import io.rdmo.testing.HistoryFixture;
import io.rdmo.testing.Replays;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** History across grows of the table, which starts with 4 KiB. */
class GrownHistoryTest extends HistoryFixture {
    private void writeGrowAndWrite() {
        put("a", 0, "old");
        target.grow("table", 2 * MIB);
        put("a", MIB + 5, "new");
    }

    @Test
    void aReplayHasTheLatestSizeAndVerifiesTheNewBytes() {
        sandbox.startWorker();
        writeGrowAndWrite();
        target.grow("table", 3 * MIB);

        assertThat(done("replay --verify --out " + sandbox.file("now")))
                .contains("table: rebuilt 3 MiB, all covered", "table: memory matches in the 3 MiB compared");
        assertThat(sandbox.file("now/table"))
                .hasSameBinaryContentAs(table.path().orElseThrow());

        poke(table, MIB + 5, "N");
        assertThat(rdmo(1, "replay --verify").out()).contains("table: differs", "a:3");
    }

    @Test
    void aReplayThatStopsEarlyHasTheSizeOfThatTime() {
        sandbox.startWorker();
        writeGrowAndWrite();
        target.grow("table", 3 * MIB);

        assertThat(done("replay --until a:1 --out " + sandbox.file("first"))).contains("table: rebuilt 4 KiB, all");
        done("replay --until a:3 --out " + sandbox.file("second"));

        assertThat(sandbox.file("first/table")).hasSize(4096).content().startsWith("old");
        assertThat(sandbox.file("second/table")).hasSize(2 * MIB).content().contains("old", "new");
    }

    @Tag("slow")
    @Test
    void aReplayOfWhatIsRetainedCoversWritesOnBothSidesOfAGrow() {
        sandbox.startWorker(Worker.builder().retainBytes(MIB));
        ageOutTheStart();
        writeGrowAndWrite();

        assertThat(done("replay --verify")).contains("table: rebuilt 2 MiB", "table: memory matches in the 6 B");
    }

    @Test
    void aGrowDuringAVerificationIsNoDifference() throws IOException {
        sandbox.startWorker();
        put("a", 0, "old");
        Path scratch = Files.createDirectory(sandbox.file("scratch"));
        try (History history = new History(sandbox.store().target("default"), ProgressListener.NONE);
                ReplayFiles files = new ReplayFiles(history, scratch, Set.of("table"));
                LiveBytes memory = LiveBytes.of(table.path().orElseThrow())) {
            Replay replay = files.replay();
            replay.run(null);
            RegionImage image = files.image("table").orElseThrow();
            target.grow("table", 2 * MIB);
            put("a", 4094, "across");
            put("a", MIB, "beyond");

            Verification.Result result =
                    replay.verification(ProgressListener.NONE).compare(image, memory);

            assertThat(result.differing().count()).isZero();
            assertThat(result.comparedBytes()).isEqualTo(4094);
        }
    }

    @Test
    void blameFindsTheWritersOnBothSides() {
        sandbox.startWorker();
        writeGrowAndWrite();

        assertThat(done("blame table --offset 0 --length 3")).contains("a:1", "matches");
        assertThat(done("blame table --offset " + MIB + " --length 16")).contains("a:3", "matches");
    }

    @Test
    void inspectShowsEachGrowOnceInItsPlaceEvenIfNoWorkerRan() {
        sandbox.startWorker();
        writeGrowAndWrite();
        sandbox.stopWorker();
        target.grow("table", 3 * MIB);
        sandbox.startWorker();
        put("a", 2 * MIB, "newer");
        sandbox.restartWorker();
        put("a", 0, "last");
        sandbox.stopWorker();

        assertThat(fields(done("inspect --json"), "op", "event"))
                .filteredOn(line -> line.contains("scatter") || line.contains("grow"))
                .containsExactly("scatter -", "- grow", "scatter -", "- grow", "scatter -", "scatter -");
        assertThat(done("inspect")).contains("grow: region table grew to 2,097,152 bytes");
    }

    @ParameterizedTest
    @ValueSource(strings = {"copying table", "copying words", "catching up", "copying queues"})
    void anExportIsWholeWheneverTheGrowComes(String stage) throws IOException {
        sandbox.startWorker();
        put("a", 0, "old");
        target.grow("table", 8192);
        Path copy = sandbox.file("copy");
        ProgressListener grower = new ProgressListener() {
            @Override
            public void begin(String begun) {
                if (begun.equals(stage) && table.size() < MIB) {
                    writeGrowAndWrite();
                }
            }
        };

        try (Directory directory = Directory.open(copy)) {
            Export.of(
                    sandbox.store().target("default"),
                    directory.target("default"),
                    from -> Optional.of(LiveBytes.of(from.file())),
                    grower);
        }

        Replays.assertMatch(copy, "default");
        try (Rdmo rdmo = Rdmo.open(copy)) {
            Region copied = rdmo.target("default").create("table", 4096);
            boolean isInTime = stage.equals("copying table") || stage.equals("copying words");
            assertThat(copied.size()).isEqualTo(isInTime ? 2 * MIB : 8192);
            assertThat(Files.readString(copied.path().orElseThrow()).replace("\0", ""))
                    .isEqualTo(isInTime ? "oldnew" : "old");
        }
    }
}
