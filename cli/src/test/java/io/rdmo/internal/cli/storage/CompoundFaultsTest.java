package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.UnavailableException;
import io.rdmo.internal.store.Gap;
import io.rdmo.testing.Cells;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One fault on top of another, and files that are gone altogether. */
class CompoundFaultsTest extends StorageFixture {
    @Tag("slow")
    @Test
    void anEndpointThatCannotBeOpenedAtRecoveryDoesNotRunItsLastGroupAgain() throws IOException {
        sendAndClose(1, 2);
        byte[] unsettled = Stored.read(countersFile(), Cells.COUNTERS_APPLIED, 64);
        apply(2);
        Stored.write(countersFile(), Cells.COUNTERS_APPLIED, unsettled);
        Files.writeString(path("endpoints/sensor/gaps"), "not a gaps file at all");
        sandbox.expectError("is halted");

        sandbox.startWorker();
        awaitStatus("its last group needs endpoint sensor");
        assertThat(skipDamage()).contains("the record of earlier gaps is lost");
        sendAndClose(3, 3);
        awaitApplied(3);

        assertThat(logged()).containsExactly(1, 2, 3);
    }

    @Test
    void damageInABacklogThatWasForcedIsStillDamageAfterAReboot() throws IOException {
        sendAndClose(1, 4);
        Stored.batches(queue()).get(1).put(200, 7);
        sandbox.expectError("is halted");
        sandbox.startWorker();
        awaitStatus("requests 2 to 4 cannot run");
        sandbox.stopWorker();
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);

        sandbox.startWorker();
        awaitStatus("requests 2 to 4 cannot run");
        skipDamage();
        awaitApplied(4);

        assertThat(logged()).containsExactly(1, 3, 4);
    }

    @Test
    void aGapBeyondWhereARebootCutTheQueueRefusesNoNewRequest() throws IOException {
        sendAndClose(1, 4);
        Stored.batches(queue()).get(2).put(200, 7);
        skipDamage();
        Stored.batches(queue()).get(1).put(200, 7);
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);

        try (Endpoint out = target.endpoint("sensor")) {
            assertThat(out.checkpoint()).hasValue(1);
            send(out, 2, 5);
            sandbox.startWorker();
            out.flush(PATIENCE);
        }

        assertThat(logged()).isEqualTo(numbers(1, 5));
        assertThat(store.endpoint("sensor").gaps().read())
                .extracting(Gap::resume)
                .containsOnly(0L);
    }

    @Test
    void anEndpointWithoutItsCountersIsNotMadeAnewOverItsBatches() throws IOException {
        sendAndClose(1, 2);
        Files.delete(countersFile());

        assertThatThrownBy(() -> target.endpoint("sensor"))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("counters");
        assertThat(rdmo("status")).contains("endpoint sensor cannot be read");
        assertThat(Stored.batches(queue())).hasSize(2);
    }

    @Test
    void aTargetWithoutItsControlFileIsNotMadeAnew() throws IOException {
        sendAndClose(1, 2);
        apply(2);
        Files.delete(path("control"));

        assertThatThrownBy(() -> sandbox.open().target("default")).hasMessageContaining("control");
    }

    @Test
    void writersThatWriteNothingLeaveOneFileBetweenThem() throws IOException {
        sendAndClose(1, 1);
        for (int writers = 0; writers < 5; writers++) {
            target.endpoint("sensor").close();
        }

        assertThat(Stored.queueFiles(queue())).hasSize(2);
        sendAndClose(2, 2);
        apply(2);
        assertThat(logged()).containsExactly(1, 2);
    }

    @Test
    void aWorkerFinishesARemovalThatWasCutShort() throws IOException {
        Path doomed = Files.createDirectories(path("endpoints/.rdmo-0123/queue"));

        sandbox.startWorker();
        sandbox.stopWorker();

        assertThat(doomed.getParent()).doesNotExist();
    }
}
