package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.store.Gap;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Damage to a journal or a region halts its target alone, until it is skipped. */
class TargetDamageTest extends StorageFixture {
    enum Harm {
        TORN_RECORD,
        ZEROED_LENGTH,
        HUGE_LENGTH,
        CUT_FILE,
        MISSING_FILE
    }

    private Path spoilJournal(Harm harm) throws IOException {
        Stored.Place entry = Stored.entries(store.journal()).getLast();
        switch (harm) {
            case TORN_RECORD -> entry.put(28, 0x0bad);
            case ZEROED_LENGTH -> entry.put(0, 0);
            case HUGE_LENGTH -> entry.put(0, Integer.MAX_VALUE);
            case CUT_FILE -> Stored.cut(entry.file(), entry.offset() + 30);
            case MISSING_FILE -> Files.delete(entry.file());
        }
        return entry.file();
    }

    private void assertHalts(String... reasons) {
        sandbox.expectError("target default is halted: ");
        awaitStatus("halted: ");
        awaitStatus(reasons);
        assertServed(sandbox.open().target("neighbour"));
    }

    /** Skips under the running worker, or between it and the next. */
    private String skip(boolean underAWorker) {
        if (underAWorker) {
            return skipDamage();
        }
        sandbox.stopWorker();
        String gaps = skipDamage();
        sandbox.startWorker();
        return gaps;
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "TORN_RECORD, true, true",
        "TORN_RECORD, false, true",
        "ZEROED_LENGTH, true, false",
        "ZEROED_LENGTH, false, false",
        "HUGE_LENGTH, true, false",
        "CUT_FILE, false, false",
        "MISSING_FILE, true, false",
        "MISSING_FILE, false, false"
    })
    void aDamagedLastGroupHaltsItsTargetUntilItIsSkipped(Harm harm, boolean published, boolean underAWorker)
            throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 2);
        apply(2);
        send(out, 3, 4);
        if (published) {
            apply(4);
        } else {
            journalOnly(4);
        }
        Path file = spoilJournal(harm);
        send(out, 5, 6);
        sandbox.startWorker();
        assertHalts("halted: " + file, "--skip-damage");
        assertThat(logged()).isEqualTo(numbers(1, published ? 4 : 2));

        String gap = published ? "no request was lost, only its record: " : "may appear twice: ";
        assertThat(skip(underAWorker)).contains(gap + file);

        out.flush(PATIENCE);
        sandbox.restartWorker();
        out.flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 6));
        assertThat(rdmo("status")).contains(gap + file).doesNotContain("halted");
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource(names = {"CUT_FILE", "MISSING_FILE"})
    void aPausedWorkerLeavesAJournalFileThatIsSkipped(Harm harm) throws IOException {
        Endpoint out = target.endpoint("sensor");
        sandbox.startWorker();
        send(out, 1, 2);
        out.flush(PATIENCE);
        target.pause(PATIENCE);
        send(out, 3, 4);
        Path file = spoilJournal(harm);
        sandbox.expectError("target default is halted: its journal was damaged, and starts afresh");

        assertThat(skipDamage()).contains("no request was lost, only its record: " + file);

        out.flush(PATIENCE);
        sandbox.restartWorker();
        out.flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 4));
    }

    @Test
    void damageToAnEarlierGroupHaltsNothing() throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 2);
        apply(2);
        send(out, 3, 4);
        journalOnly(4);
        Stored.entries(store.journal()).getFirst().put(0, 0);

        assertThat(skipDamage()).contains("found no damage");
        apply(4);

        assertThat(logged()).isEqualTo(numbers(1, 4));
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"500, true", "0, false"})
    void aDamagedBatchThatTheOpenGroupNeedsHaltsTheTarget(int zeroed, boolean underAWorker) throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 4);
        journalOnly(4);
        Stored.Place batch = Stored.batches(queue()).get(1);
        batch.put(zeroed, 0);
        sandbox.expectError("endpoint sensor of target default is halted: ");
        sandbox.startWorker();
        assertHalts("its last group needs endpoint sensor", batch.file().toString(), "requests 2 to 4 cannot run");
        assertThat(logged()).isEmpty();

        assertThat(skip(underAWorker)).contains("lost requests 2 to 2", "it needs batches that are lost");

        assertThat(assertThrows(RefusedException.class, () -> out.flush(PATIENCE))
                        .sequence())
                .isEqualTo(2);
        assertThat(logged()).containsExactly(1, 3, 4);
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"false, false", "true, false", "true, true"})
    void aRegionFileThatIsCutOrMissingHaltsItsTargetUntilItIsRegrown(boolean missing, boolean duringAPause)
            throws IOException {
        Endpoint out = target.endpoint("sensor");
        send(out, 1, 2);
        apply(2);
        if (duringAPause) {
            sandbox.startWorker();
            target.pause(PATIENCE);
        }
        if (missing) {
            Files.delete(log.path().orElseThrow());
        } else {
            Stored.cut(log.path().orElseThrow(), RECORD_BYTES);
        }
        send(out, 3, 3);
        if (duringAPause) {
            target.resume();
        } else {
            sandbox.startWorker();
        }
        assertHalts("halted: " + log.path().orElseThrow(), "region log");
        assertThat(tail.value()).isEqualTo(2 * RECORD_BYTES);

        assertThat(skip(duringAPause))
                .contains("the lost bytes are now zeros: " + log.path().orElseThrow());

        out.flush(PATIENCE);
        byte[] zeros = new byte[RECORD_BYTES];
        assertThat(Stored.read(log.path().orElseThrow(), 0, 3 * RECORD_BYTES))
                .isEqualTo(ByteBuffer.allocate(3 * RECORD_BYTES)
                        .put(missing ? zeros : record(1))
                        .put(zeros)
                        .put(record(3))
                        .array());
    }

    @Tag("slow")
    @Test
    void aRegionFileThatIsRegrownDuringAPauseGetsTheLaterWrites() throws IOException {
        Endpoint out = target.endpoint("sensor");
        sandbox.startWorker();
        target.pause(PATIENCE);
        send(out, 1, 1);
        Files.delete(log.path().orElseThrow());
        sandbox.expectError("target default is halted: " + log.path().orElseThrow());

        assertThat(skipDamage()).contains("the lost bytes are now zeros");

        out.flush(PATIENCE);
        assertThat(Stored.read(log.path().orElseThrow(), 0, RECORD_BYTES)).isEqualTo(record(1));
    }

    @ParameterizedTest
    @CsvSource({
        "journal/000000001, journal, 2",
        "endpoints/sensor/counters, counters file, 2",
        "endpoints/sensor/gaps, gaps file, 1"
    })
    void aFileOfANewerVersionIsNeverSkipped(String name, String format, int version) throws IOException {
        sendAndClose(1, 2);
        apply(2);
        sendAndClose(3, 3);
        store.endpoint("sensor").gaps().add(Gap.withoutRequests("an earlier loss"));
        byte[] header = Stored.read(path(name), 0, 16);
        Stored.putInt(path(name), 8, 3);
        Stored.putInt(path(name), 12, 3);
        String refusal =
                path(name) + " has version 3 of the " + format + " format, and this rdmo reads version " + version;

        Commands.Result skip = Commands.run(sandbox.directory(), "resume", "--skip-damage");
        sandbox.expectError(refusal);
        sandbox.startWorker();
        awaitStatus(refusal);
        sandbox.stopWorker();

        assertThat(skip.status()).isEqualTo(3);
        assertThat(skip.err()).contains(refusal);
        assertThat(store.gaps().read()).isEmpty();
        assertThat(logged()).containsExactly(1, 2);
        Stored.write(path(name), 0, header);
        apply(3);
        assertThat(logged()).containsExactly(1, 2, 3);
    }
}
