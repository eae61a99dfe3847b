package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.internal.store.Hold;
import io.rdmo.testing.Replays;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class GrowRecoveryTest extends StorageFixture {
    @Test
    void aGroupThatWasOnlyJournalledAtTheOldSizeIsFinishedAtTheNew() throws IOException {
        sendAndClose(1, 3);
        journalOnly(3);
        target.grow("log", 4 * MIB);

        sandbox.startWorker();

        target.endpoint("sensor").flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 3));
        Replays.assertMatch(sandbox.directory(), "default");
    }

    @Test
    void aFileThatADeadGrowerLeftTooLongIsNoDamage() throws IOException {
        Stored.write(log.path().orElseThrow(), 3 * MIB, new byte[1]);
        sendAndClose(1, 3);

        apply(3);

        assertThat(target.region("log").size()).isEqualTo(2 * MIB);
        assertThat(logged()).isEqualTo(numbers(1, 3));
        assertThat(rdmo("status")).doesNotContain("halted", "gap");
        Replays.assertMatch(sandbox.directory(), "default");
    }

    @Test
    void aHeldTargetGrowsAndStaysHeld() throws IOException {
        store.hold(Hold.COPY);

        Endpoint out = target.endpoint("sensor");
        out.add(target.grow("log", 4 * MIB), 3 * MIB, 7);

        assertThat(store.hold()).hasValue(Hold.COPY);
        rdmo("resume");
        sandbox.startWorker();
        out.flush(PATIENCE);
        assertThat(log.counter(3 * MIB)).isEqualTo(7);
    }
}
