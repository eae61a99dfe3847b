package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Scatter;
import io.rdmo.testing.Cells;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An endpoint's counters are put back from an older copy, and the rest of its target is not. */
class OlderEndpointTest extends StorageFixture {
    private static final String HALTED = "were restored from an older copy";

    private byte[] older;

    /** The older counters have records 1 to 3 as a backlog, which has run since. The last groups are another's. */
    @BeforeEach
    void runOn() throws IOException {
        sendAndClose(1, 3);
        older = Files.readAllBytes(countersFile());
        sandbox.startWorker();
        awaitApplied(3);
        flushAsAnother();
    }

    private void flushAsAnother() {
        try (Endpoint other = target.endpoint("other")) {
            other.flush(PATIENCE);
        }
    }

    @Test
    void itIsHaltedAloneAndGoesOnOnceTheNewerFileIsBack() throws IOException {
        sandbox.stopWorker();
        byte[] newer = Files.readAllBytes(countersFile());
        Stored.write(countersFile(), 0, older);

        sandbox.expectError(HALTED);
        sandbox.startWorker();

        awaitStatus(HALTED, "up to 3 have run", "rdmo endpoint drop sensor --force");
        flushAsAnother();
        assertThat(logged()).isEqualTo(numbers(1, 3));
        Stored.write(countersFile(), 0, newer);
        sendAndClose(4, 4);
        awaitApplied(4);
        assertThat(logged()).isEqualTo(numbers(1, 4));
    }

    @Tag("slow")
    @Test
    void itIsHaltedAfterTheHistoryOfItsRequestsHasExpired() throws IOException {
        Endpoint open = target.endpoint("sensor");
        sandbox.stopWorker();
        expireHistory();
        open.close();

        assertOlderCountersAreHalted();
    }

    @Tag("slow")
    @Test
    void itIsHaltedThoughItsCountersWereUnreadableWhileThatHistoryExpired() throws IOException {
        sandbox.stopWorker();
        Stored.write(countersFile(), 0, new byte[older.length]);
        sandbox.expectError("endpoint sensor of target default is halted");
        expireHistory();

        assertOlderCountersAreHalted();
    }

    private void expireHistory() throws IOException {
        sandbox.startWorker(Worker.builder().retainBytes(0));
        Scatter block = new Scatter().put(target.create("blocks", MIB), 0, new byte[MIB]);
        try (Endpoint other = target.endpoint("other")) {
            eventually().until(() -> {
                other.scatter(block);
                other.flush(PATIENCE);
                return Files.notExists(path("journal/000000001")) && Files.exists(path("floors"));
            });
        }
        sandbox.stopWorker();
    }

    private void assertOlderCountersAreHalted() throws IOException {
        Stored.write(countersFile(), 0, older);
        sandbox.expectError(HALTED);

        sandbox.startWorker();

        awaitStatus(HALTED, "up to 3 have run");
        assertThat(logged()).isEqualTo(numbers(1, 3));
    }

    @Test
    void aWorkerThatHadLetGoOfItFindsThatOutTooAndADropEndsTheHalt() throws IOException {
        eventually().until(() -> {
            store.announce();
            return sandbox.mappings().stream().noneMatch(file -> file.contains("endpoints/sensor/counters"));
        });
        Stored.write(countersFile(), 0, older);

        sandbox.expectError(HALTED);
        target.endpoint("sensor").close();

        awaitStatus(HALTED);
        rdmo("endpoint", "drop", "sensor", "--force");
        sendAndClose(4, 4);
        awaitApplied(1);
        assertThat(logged()).isEqualTo(numbers(1, 4));
    }

    @Test
    void countersThatAPowerCutTookBackAreForTheOperatorWhoLiftsTheHold() throws IOException {
        sandbox.stopWorker();
        Stored.write(countersFile(), 0, older);
        Cells.set(path("control"), Cells.CONTROL_UNFORCED_BOOT, Cells.ANOTHER_BOOT);

        rdmo("resume");
        apply(3);

        assertThat(rdmo("status")).doesNotContain(HALTED);
    }
}
