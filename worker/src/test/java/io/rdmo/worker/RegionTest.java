package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.UnavailableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegionTest extends Fixture {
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
