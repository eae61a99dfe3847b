package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.testing.Cells;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerTest extends Fixture {
    @Test
    void requestsSentWhileNoWorkerRunsAreAppliedOnceWhenOneStarts() {
        out.append(tail, bytes("a"));
        out.scatter(put(table, 0, "x"));
        reopen();
        out.append(tail, bytes("b"));
        out.close();

        sandbox.startWorker();
        eventually()
                .untilAsserted(() -> assertThat(text(tail) + text(table, 0, 1)).isEqualTo("abx"));

        table.bytes().fill((byte) 0);
        sandbox.restartWorker();
        reopen();
        out.flush(PATIENCE);
        assertThat(text(tail) + text(table, 0, 1)).isEqualTo("ab.");
    }

    @Test
    void aSecondWorkerIsRefusedByNameAndTheFirstGoesOn() {
        sandbox.startWorker();

        assertThatIOException()
                .isThrownBy(() -> Worker.start(sandbox.directory()))
                .withMessage(
                        "directory %s has a worker running (process %d)",
                        sandbox.directory(), ProcessHandle.current().pid());
        out.append(tail, bytes("a"));
        assertThat(tail.await(0, PATIENCE)).isEqualTo(1);
    }

    @Test
    void aFileCannotServeAsTheDirectory() throws IOException {
        Path file = Files.createFile(sandbox.file("plain"));

        assertThatIOException().isThrownBy(() -> Worker.start(file)).withMessage(file + ": Not a directory");
        assertThat(assertThrows(UnavailableException.class, () -> Rdmo.open(file)))
                .hasMessage(file + ": Not a directory");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 65})
    void aWorkerHasFromOneTo64Threads(int threads) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sandbox.startWorker(threads))
                .withMessage("a worker has 1 to 64 threads, not " + threads);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {1, 3, 64})
    void aRunningWorkerFindsNewTargetsAndSpreadsThemOverItsThreads(int threads) throws IOException {
        sandbox.startWorker(threads);
        for (int i = 0; i < 5; i++) {
            Target fresh = rdmo.target("t" + i);
            Region region = fresh.create("table", 2);
            Endpoint endpoint = fresh.endpoint("sensor");
            endpoint.scatter(put(region, 0, "t" + i));
            endpoint.flush(PATIENCE);
            assertThat(text(region, 0, 2)).isEqualTo("t" + i);
        }

        List<Integer> engines = new ArrayList<>();
        for (String name : rdmo.targets()) {
            Path control = sandbox.directory().resolve("targets/" + name + "/control");
            engines.add((int) Cells.get(control, Cells.CONTROL_ENGINE));
        }
        assertThat(engines)
                .isEqualTo(IntStream.range(0, 6).mapToObj(i -> i % threads).toList());
    }

    @Tag("slow")
    @Test
    void aDamagedBatchHaltsOnlyItsEndpointUntilItIsMended() throws IOException {
        try (Batch batch = out.batch()) {
            for (String payload : List.of("a", "payload", "b")) {
                batch.append(tail, bytes(payload));
                batch.commit();
            }
        }
        Path file =
                sandbox.directory().resolve("targets/collector/endpoints/sensor/queue/000000001/19700101-0005V.cq4");
        replace(file, "payload", "Payload");
        sandbox.expectError("endpoint sensor of target collector is halted: " + file + " is damaged");
        sandbox.startWorker();

        eventually()
                .untilAsserted(() -> assertThat(assertThrows(PendingException.class, () -> out.flush(MOMENT)))
                        .hasMessageContaining("the endpoint is halted: " + file + " is damaged at offset ")
                        .hasMessageContaining(": the batch fails its checksum; requests 2 to ")
                        .hasMessageEndingWith(" cannot run; restore the file, or run rdmo resume --skip-damage"));
        Endpoint other = target.endpoint("other");
        other.append(tail, bytes("-"));
        other.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("a-");

        replace(file, "Payload", "payload");
        out.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("a-payloadb");
    }

    private static void replace(Path file, String old, String replacement) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(file.toFile(), "rw")) {
            byte[] start = new byte[MIB];
            stored.readFully(start);
            stored.seek(new String(start, ISO_8859_1).indexOf(old));
            stored.write(bytes(replacement));
        }
    }

    @Tag("slow")
    @Test
    void aMissingRegionFileHaltsOnlyItsTargetUntilItIsBack() throws IOException {
        Path aside = loseTheTablesFile();
        Target other = rdmo.target("other");
        Region region = other.create("table", 1);
        Endpoint endpoint = other.endpoint();
        endpoint.scatter(put(region, 0, "x"));
        endpoint.flush(PATIENCE);
        assertThat(text(region, 0, 1)).isEqualTo("x");
        assertThat(tail.value()).isZero();

        Files.move(aside, table.path().orElseThrow());
        out.flush(PATIENCE);

        assertThat(text(tail)).isEqualTo("a");
    }

    @Tag("slow")
    @Test
    void aTargetHaltedByAMissingFileGoesOnOnceThatRegionIsDropped() throws IOException {
        loseTheTablesFile();

        target.dropRegion("table", PATIENCE);
        out.flush(PATIENCE);

        assertThat(text(tail)).isEqualTo("a");
    }

    private Path loseTheTablesFile() throws IOException {
        Path aside = Files.move(table.path().orElseThrow(), sandbox.file("aside"));
        String why = "is halted: " + table.path().orElseThrow()
                + ", the file of region table, is missing; restore the file, or run rdmo resume --skip-damage";
        sandbox.expectError("target collector " + why);
        sandbox.startWorker();
        out.append(tail, bytes("a"));
        assertThat(assertThrows(PendingException.class, () -> out.flush(MOMENT)))
                .hasMessageEndingWith("the target " + why);
        return aside;
    }
}
