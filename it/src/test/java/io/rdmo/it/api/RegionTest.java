package io.rdmo.it.api;

import static io.rdmo.it.Sandbox.PATIENCE;
import static io.rdmo.it.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegionTest extends Fixture {
    @Test
    void makingAnIdenticalRegionLeavesItAsItIs() throws IOException {
        table.bytes().set(JAVA_BYTE, 0, (byte) 'a');

        Region again = sandbox.open().target("collector").create("table", 64);

        assertThat(again).isEqualTo(table).hasSameHashCodeAs(table).isNotEqualTo(log);
        assertThat(Files.readAllBytes(again.path().orElseThrow())).isEqualTo(Arrays.copyOf(bytes("a"), 64));
        assertThat(target.regions()).containsExactly(log, table, tails);
    }

    @Test
    void aDifferentRegionCannotTakeTheName() {
        String message = "target collector already has another region table, of 64 bytes in "
                + table.path().orElseThrow() + ": drop it first";
        Path file = sandbox.file("table.region");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.create("table", 65))
                .withMessage(message);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.create("table", 64, file))
                .withMessage(message);
        assertThat(file).doesNotExist();
    }

    @Test
    void clientsThatMakeTheSameRegionAtOnceGetOne() throws Exception {
        CyclicBarrier start = new CyclicBarrier(4);
        List<FutureTask<Region>> makers = new ArrayList<>();
        for (int i = 0; i < start.getParties(); i++) {
            makers.add(onAnotherThread(() -> {
                start.await();
                try (Rdmo own = Rdmo.open(sandbox.file("new"))) {
                    return own.target("new").create("shared", 8);
                }
            }));
        }

        for (FutureTask<Region> maker : makers) {
            assertThat(maker.get()).isEqualTo(makers.getFirst().get());
        }
    }

    @Test
    void aPlacedFileTakesTheWritesAndOutlivesItsRegion() throws IOException {
        sandbox.startWorker();
        Path file = sandbox.file("with a space.region");
        Region isChosen = target.create("placed", 4, file);
        out.scatter(put(isChosen, 1, "ab"));
        out.flush(PATIENCE);

        assertThat(target.create("placed", 4, file)).isEqualTo(isChosen);
        target.dropRegion("placed", PATIENCE);
        assertThat(isChosen.path().orElseThrow()).isEqualTo(file).hasBinaryContent(bytes("\0ab\0"));
    }

    @Test
    void anExistingFileOfTheRightSizeIsAdoptedWithItsBytes() throws IOException {
        Path file = Files.writeString(sandbox.file("old.region"), "abcd");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.create("old", 5, file))
                .withMessage(file + " has 4 bytes, not 5: give its size to adopt it, or choose another file");
        assertThat(text(target.create("old", 4, file), 0, 4)).isEqualTo("abcd");
    }

    @Test
    void aFileBacksOneRegionUnderAnyOfItsNames() throws IOException {
        Path file = sandbox.file("one.region");
        target.create("first", 8, file);
        Target other = rdmo.target("other");

        for (Path alias : List.of(
                file,
                Files.createSymbolicLink(sandbox.file("soft"), file),
                Files.createLink(sandbox.file("hard"), file))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> other.create("second", 8, alias))
                    .withMessageEndingWith(" already backs region first of target collector");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> other.create("second", 64, table.path().orElseThrow()))
                .withMessage(table.path().orElseThrow() + " already backs region table of target collector");
        target.dropRegion("first", PATIENCE);
        assertThat(other.create("second", 8, file).path().orElseThrow()).isEqualTo(file);
    }

    @Test
    void aRegionCannotBePlacedWhereNoFileOfItsOwnCanBe() throws IOException {
        Map.of(
                        sandbox.directory().resolve("bells"), " is among rdmo's own files: choose another place",
                        Files.createDirectory(sandbox.file("folder")), " is not a regular file",
                        sandbox.file("lost/file"), ": there is no directory " + sandbox.file("lost"))
                .forEach((file, why) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> target.create("placed", 8192, file))
                        .withMessageEndingWith(file + why));
        assertThat(target.regions()).hasSize(3);
    }

    @Test
    void requestsQueuedForAnEarlierGenerationNeverReachTheNewRegion() {
        sandbox.startWorker();
        target.pause(PATIENCE);
        out.scatter(put(table, 0, "old"));
        target.dropRegion("table", PATIENCE);
        Region again = target.create("table", 64);
        out.scatter(put(again, 3, "new"));
        target.resume();

        assertThat(refusalOf(out))
                .hasMessage(
                        "scatter 1 of sensor refused: STALE_REGION: region table was dropped and made again; look it up anew");
        assertThat(text(again, 0, 6)).isEqualTo("...new");
        assertThat(again.generation()).isGreaterThan(table.generation());
        assertThat(table.path().orElseThrow()).doesNotExist();
        assertThat(assertThrows(UnavailableException.class, table::bytes))
                .hasMessage("region table was dropped and made again; look it up anew");
    }

    @Test
    void aRegionCanBeWrittenTheMomentItIsMade() {
        sandbox.startWorker();
        for (int round = 0; round < 30; round++) {
            Region fresh = target.create("fresh", 16);
            Pointer pointer = fresh.pointer(0, fresh).slice(8, 8);
            out.append(pointer, bytes("r" + round));
            out.flush(PATIENCE);
            assertThat(text(pointer)).isEqualTo("r" + round);
            target.dropRegion("fresh", PATIENCE);
        }
    }

    @Test
    void theWorkerUnmapsADroppedRegionAndAtItsEndAllTheRest() throws IOException {
        sandbox.startWorker();
        out.flush(PATIENCE);
        assertThat(sandbox.mappings()).anyMatch(file -> file.contains("/regions/table"));

        target.dropRegion("table", PATIENCE);
        eventually()
                .untilAsserted(() -> assertThat(sandbox.mappings()).noneMatch(file -> file.contains("/regions/table")));

        sandbox.stopWorker();
        assertThat(sandbox.mappings()).noneMatch(file -> file.contains("/regions/"));
    }

    @ParameterizedTest
    @ValueSource(longs = {1L << 31, 1L << 32, 1L << 40})
    void writesCrossAnyPowerOfTwoInASparseRegion(long edge) {
        sandbox.startWorker();
        Region huge = target.create("huge", edge + 4096);
        Pointer across = huge.pointer(edge + 64, huge);
        across.set(edge - 2);

        out.append(across, bytes("abcd"));
        out.append(tails.pointer(0, huge).slice(edge + 2, 2), bytes("ef"));
        out.scatter(put(huge, edge + 4, "gh"));
        out.flush(PATIENCE);

        assertThat(text(huge, edge - 3, 10)).isEqualTo(".abcdefgh.");
        assertThat(across.value()).isEqualTo(edge + 2);
        assertThat(text(huge, 0, 72)).isEqualTo(".".repeat(72));
    }

    @Test
    void allThatRdmoMakesIsPrivateToItsUser() throws IOException {
        sandbox.startWorker();
        out.flush(PATIENCE);
        sandbox.stopWorker();
        Path isChosen =
                target.create("placed", 8, sandbox.file("placed.region")).path().orElseThrow();

        try (Stream<Path> inside = Files.walk(sandbox.directory())) {
            Stream<Path> all = Stream.concat(inside, Stream.of(isChosen));
            // Chronicle makes its metadata by the umask, inside a private directory.
            assertThat(all.filter(path -> !path.endsWith("metadata.cq4t")))
                    .hasSizeGreaterThan(15)
                    .allSatisfy(path -> assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                            .as("%s", path)
                            .isEqualTo(Files.isDirectory(path) ? "rwx------" : "rw-------"));
        }
    }
}
