package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.RefusedException;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.store.Position;
import io.rdmo.testing.Cells;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What inspect, replay, blame and export make of a record that is no longer whole. */
@Tag("slow")
class HistoryDamageTest extends StorageFixture {
    /** Runs records 1 to 5, each in a batch and a group of its own. */
    @BeforeEach
    void record() throws IOException {
        sandbox.startWorker();
        try (Endpoint out = target.endpoint("sensor")) {
            for (int number = 1; number <= 5; number++) {
                send(out, number, number);
                awaitApplied(number);
            }
        }
        sandbox.stopWorker();
    }

    private Commands.Result run(String line) {
        return Commands.run(sandbox.directory(), line.split(" "));
    }

    /** Each request's sequence, or "gap". Every command must exit 1, and none may find fault with memory. */
    private String inspectWithGap() {
        Path copy = sandbox.file("copy");
        for (String line :
                List.of("export " + copy, "replay --verify", "blame log --offset 0", "replay --verify --dir " + copy)) {
            Commands.Result result = run(line);
            assertThat(result.status()).as("%s: %s", line, result.err()).isEqualTo(1);
            assertThat(result.err()).contains("gap: ");
            assertThat(result.out()).doesNotContain("differs", "the last to write");
        }
        Commands.Result result = run("inspect");
        assertThat(result.status()).isEqualTo(1);
        return result.out()
                .lines()
                .map(line -> line.contains("-- gap") ? "gap" : line.replaceAll(".* sensor:(\\d+) .*", "$1"))
                .collect(Collectors.joining(" "));
    }

    @ParameterizedTest
    @CsvSource({"100, 1, 1 2 gap 4 5", "20, 77, 1 2 gap 4 5", "0, 0, 1 2 gap 4 5", "0, 1000000000, 1 2 gap 4 5"})
    void aDamagedBatchIsAGapAndWhatFollowsIsStillRead(int at, int word, String expected) throws IOException {
        Stored.batches(queue()).get(2).put(at, word);

        assertThat(inspectWithGap()).isEqualTo(expected);
        assertThat(run("replay").out()).contains("log: not covered: offset 0, length 3072");
        assertThat(run("blame log --offset 4096").out()).contains("sensor:5", "the last to write there");
        assertThat(run("inspect --op flush --json").out()).contains("\"first\":3,\"last\":3", ".cq4 is damaged");
    }

    @ParameterizedTest
    @CsvSource({"2, 30, 1, 1 2 gap gap 4 5", "2, 0, 0, 1 2 gap gap", "4, 30, 1, 1 2 3 4 gap gap"})
    void aDamagedJournalEntryIsAGap(int entry, int at, int word, String expected) throws IOException {
        Stored.entries(store.journal()).get(entry).put(at, word);

        assertThat(inspectWithGap()).isEqualTo(expected);
    }

    @Test
    void anEntryThatLostItsLengthIsAGapEvenWhereNoSequenceShowsIt() throws IOException {
        sandbox.startWorker(Worker.builder().retainBytes(4 * MIB));
        try (Endpoint out = target.endpoint("filler")) {
            for (int i = 0; i < 100; i++) {
                out.scatter(new Scatter().put(log, 0, new byte[64 << 10]));
                out.flush(PATIENCE);
            }
        }
        eventually().until(() -> !Files.exists(path("journal/000000001")));
        sandbox.stopWorker();

        Stored.entries(store.journal()).getFirst().put(0, 0);

        Commands.Result result = run("replay");
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err()).contains("the entry at offset 64 is torn");
    }

    @Test
    void aMissingQueueFileIsAGap() throws IOException {
        Files.delete(Stored.queueFiles(queue()).getFirst());

        assertThat(inspectWithGap()).isEqualTo("gap gap gap gap gap");
        assertThat(run("replay").err())
                .containsOnlyOnce("gap: requests 1 to 5 of sensor")
                .contains("is missing");
    }

    @Test
    void aJournalFileThatIsCutShortIsAGap() throws IOException {
        Stored.Place third = Stored.entries(store.journal()).get(2);
        Stored.cut(third.file(), third.offset() + 20);

        assertThat(inspectWithGap()).isEqualTo("1 2 gap gap");
    }

    @Test
    void aMarkThatClaimsABillionFilesIsOneGap() {
        store.control().setNewestEntry(Position.of(1_000_000_002, 64));

        assertThat(inspectWithGap()).isEqualTo("1 2 3 4 5 gap");
        assertThat(run("replay").err()).contains("000000002 is missing, and so are the 1000000000 files after it");
    }

    @Test
    void anExportKeepsInItsBacklogTheRequestsOfAGroupThatWasAbandoned() throws IOException {
        sendAndClose(6, 8);
        journalOnly(8);
        Stored.batches(queue()).get(6).put(100, 1);
        assertThat(skipDamage()).contains("runs again");
        Path copy = sandbox.file("copy");

        assertThat(run("export " + copy).status()).isEqualTo(1);

        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy)) {
            Target copied = rdmo.target("default");
            try (Endpoint out = copied.endpoint("sensor")) {
                assertThatThrownBy(() -> out.flush(PATIENCE)).isInstanceOf(RefusedException.class);
            }
            assertThat(records(copied.region("tails").pointer(0, copied.region("log"))))
                    .isEqualTo(numbers(1, 8, 7));
        }
    }

    /** The sequence and status of each request that inspect prints, or the start of any other line. */
    private List<String> inspected(String options) {
        return run("inspect" + options)
                .out()
                .lines()
                .filter(line -> !line.contains("-- restart") && !line.contains("-- halt"))
                .map(line -> line.replaceAll(".* sensor:(\\d+) \\S+ (\\w+) .*", "$1 $2")
                        .replaceAll(".* -- (gap: [^:]*):.*", "$1"))
                .skip(5)
                .toList();
    }

    @Test
    void theRequestsOfAnAbandonedGroupArePendingUntilTheyRunAndAreThenAppliedOnce() throws IOException {
        sendAndClose(6, 8);
        journalOnly(8);
        Stored.batches(queue()).get(6).put(100, 1);
        skipDamage();

        assertThat(inspected(""))
                .containsSubsequence("gap: requests 6 to 8 of sensor", "6 PENDING", "8 PENDING")
                .noneMatch(line -> line.endsWith("APPLIED"));
        assertThat(run("blame log --offset 5120").out())
                .contains("memory is unknown")
                .doesNotContain("sensor:6");
        assertThat(run("replay").err()).contains("replayed 5 requests", "their group was abandoned");

        apply(8);

        assertThat(inspected(" --status applied"))
                .filteredOn(line -> !line.startsWith("gap"))
                .containsExactly("6 APPLIED", "8 APPLIED");
        assertThat(run("blame log --offset 5120").out()).containsOnlyOnce("sensor:6");
        assertThat(run("replay --until sensor:8 --verify").out()).doesNotContain("differs");
    }

    @Test
    void theRequestsOfAGroupThatADeadWorkerLeftArePendingUntilTheNextFinishesIt() throws IOException {
        sendAndClose(6, 7);
        journalOnly(7);

        assertThat(inspected("")).containsExactly("6 PENDING", "7 PENDING");
        assertThat(rdmo("blame", "log", "--offset", "6147")).contains("a worker has yet to finish it");
        assertThat(rdmo("blame", "log", "--offset", "6147", "--json")).contains("\"last\":false");

        apply(7);

        assertThat(inspected("")).containsExactly("6 APPLIED", "7 APPLIED");
    }

    @Test
    void anExportLeavesOpenAGroupThatDamageKeepsItFromFinishing() throws IOException {
        sendAndClose(6, 8);
        journalOnly(8);
        Stored.batches(queue()).get(6).put(100, 1);
        Path copy = sandbox.file("copy");

        assertThat(run("export " + copy).status()).isEqualTo(1);

        assertThat(run("resume --skip-damage --dir " + copy).out()).contains("runs again");
        assertThat(inspected(" --dir " + copy)).contains("8 PENDING");
    }

    @Test
    void anExportAfterARebootHasTheBatchesThatTheCountersHadNotCaughtUpWith() throws IOException {
        byte[] stale = Files.readAllBytes(countersFile());
        sendAndClose(6, 9);
        Stored.write(countersFile(), 0, stale);
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
        Path copy = sandbox.file("copy");

        rdmo("export", copy.toString());

        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy);
                Endpoint out = rdmo.target("default").endpoint("sensor")) {
            assertThat(out.checkpoint()).hasValue(9);
            out.flush(PATIENCE);
            Target copied = rdmo.target("default");
            assertThat(records(copied.region("tails").pointer(0, copied.region("log"))))
                    .isEqualTo(numbers(1, 9));
        }
    }

    @Test
    void anExportAfterARebootKeepsANewRequestThatHasTheSequenceOfALostOne() throws IOException {
        sendAndClose(6, 7);
        journalOnly(7);
        Stored.entries(store.journal()).getLast().put(4, ~0);
        Stored.Place lost = Stored.batches(queue()).getLast();
        Stored.write(lost.file(), lost.offset(), new byte[lost.length()]);
        Cells.set(path("control"), Cells.CONTROL_UNFORCED_BOOT, Cells.ANOTHER_BOOT);
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);
        sendAndClose(40, 40);
        Path copy = sandbox.file("copy");

        assertThat(inspected("")).endsWith("7 PENDING");
        assertThat(run("export " + copy).status()).isEqualTo(1);

        rdmo("resume", "--dir", copy.toString());
        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy);
                Endpoint out = rdmo.target("default").endpoint("sensor")) {
            out.flush(PATIENCE);
            Target copied = rdmo.target("default");
            assertThat(records(copied.region("tails").pointer(0, copied.region("log"))))
                    .containsExactly(1, 2, 3, 4, 5, 6, 40);
        }
    }

    @Test
    void aBreakInTheBacklogOfAnExportIsDamageOnAnotherMachineToo() throws IOException {
        sendAndClose(6, 9);
        Path copy = sandbox.file("copy");
        rdmo("export", copy.toString());
        Path endpoint = copy.resolve("targets/default/endpoints/sensor");
        Stored.batches(endpoint.resolve("queue")).get(6).put(100, 1);
        Cells.set(endpoint.resolve("counters"), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);

        try (Rdmo rdmo = Rdmo.open(copy);
                Endpoint out = rdmo.target("default").endpoint("sensor")) {
            assertThat(out.checkpoint()).hasValue(9);
        }
        assertThat(run("resume --skip-damage --dir " + copy).out()).contains("lost requests 7 to 7");
    }

    @Test
    void aDroppedEndpointTakesItsPartOfTheRecordWithIt() {
        rdmo("endpoint", "drop", "sensor");

        assertThat(inspectWithGap()).isEqualTo("gap gap gap gap gap");
        assertThat(run("replay").err()).contains("the endpoint was dropped");
    }

    @Test
    void requestsThatWereSkippedAreAGapThatHidesNoByte() throws IOException {
        sendAndClose(6, 8);
        Stored.batches(queue()).get(6).put(100, 1);
        assertThat(run("inspect").out()).contains("sensor:6", "requests 7 to 8 cannot run");
        skipDamage();
        assertThat(run("inspect").out()).contains("sensor:6", "request 7 of sensor: they were lost", "sensor:8");
        apply(8);

        Commands.Result replay = run("replay --verify");
        assertThat(replay.status()).isEqualTo(1);
        assertThat(replay.err()).contains("gap: request 7 of sensor");
        assertThat(replay.out()).contains("log: memory matches in the 2 MiB compared");
    }

    @Test
    void aGroupThatADeadWorkerLeftUnfinishedIsNoDifferenceAndAnExportFinishesIt() throws IOException {
        sendAndClose(6, 7);
        journalOnly(7);
        Path copy = sandbox.file("copy");

        assertThat(rdmo("replay", "--verify")).contains("log: memory matches");
        assertThat(rdmo("blame", "log", "--offset", "6147")).contains("memory is unknown", "sensor:7");
        rdmo("export", copy.toString());
        assertThat(rdmo("blame", "log", "--offset", "6147", "--dir", copy.toString()))
                .contains("memory matches");
        assertThat(logged()).isEqualTo(numbers(1, 5));
    }

    @Test
    void aDamagedRecordOfEventsCostsOnlyItself() throws IOException {
        Stored.putInt(path("events"), 0, 0);
        assertThat(rdmo("inspect")).hasLineCount(5);

        sandbox.expectError("starts its record of pauses and restarts afresh");
        sendAndClose(6, 6);
        apply(6);
        assertThat(rdmo("inspect")).hasLineCount(6);
    }
}
