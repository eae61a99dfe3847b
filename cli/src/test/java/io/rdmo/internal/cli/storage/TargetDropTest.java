package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Disk;
import io.rdmo.testing.StorageFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TargetDropTest extends StorageFixture {
    private Path targets() {
        return sandbox.directory().resolve("targets");
    }

    @Test
    void targetsAreListedByName() {
        sandbox.open().target("alpha");

        assertThat(rdmo("target", "list")).isEqualTo("alpha\ndefault\n");
        assertThat(rdmo("target", "list", "--json")).isEqualTo("{\"name\":\"alpha\"}\n{\"name\":\"default\"}\n");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDropLeavesOnlyChosenFilesAndTellsReadersAndTheNameCanBeUsedAgain(boolean isServed) throws IOException {
        Rdmo rdmo = sandbox.open();
        Region chosen = target.createRing("chosen", 4096, sandbox.file("chosen.region"));
        RingReader ofChosen = chosen.reader();
        RingReader ofOwn = target.createRing("own", 4096).reader();
        sandbox.startWorker();
        assertServed(target);
        if (!isServed) {
            sandbox.stopWorker();
        }

        rdmo.dropTarget("default", PATIENCE);

        assertThat(Disk.list(targets())).isEmpty();
        assertThat(sandbox.file("chosen.region")).hasSize(4096);
        for (RingReader reader : new RingReader[] {ofChosen, ofOwn}) {
            assertThatThrownBy(() -> reader.next(Duration.ofSeconds(5))).isInstanceOf(RejectedException.class);
        }
        assertThatThrownBy(target::regions).isInstanceOf(UnavailableException.class);
        sandbox.restartWorker();
        assertThat(rdmo.target("default").regions()).isEmpty();
        assertServed(rdmo.target("default"));
    }

    @Test
    void aWriterOrABacklogOrAWrongNameIsRefusedWithNothingChanged() throws IOException {
        Rdmo rdmo = sandbox.open();
        try (Endpoint out = target.endpoint("sensor")) {
            send(out, 1, 2);
            Commands.Result refused = Commands.run(sandbox.directory(), "target", "drop", "default", "--force");
            assertThat(refused.status()).isEqualTo(3);
            assertThat(refused.err()).contains("has an endpoint with a writer");
        }

        assertThatThrownBy(() -> rdmo.dropTarget("default", PATIENCE))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith("endpoint sensor of target default has requests that have not run");
        Commands.Result mistyped = Commands.run(sandbox.directory(), "target", "drop", "defualt");
        assertThat(mistyped.status()).isEqualTo(2);
        assertThat(mistyped.err()).contains("target defualt does not exist", "has default");
        apply(2);
        assertThat(logged()).containsExactly(1, 2);
    }

    @Test
    void forceDiscardsABacklog() {
        sendAndClose(1, 2);

        assertThat(rdmo("target", "drop", "default", "--force")).isEqualTo("dropped target default\n");

        assertThat(rdmo("target", "list")).isEmpty();
    }

    @Test
    void aWorkerFinishesADropThatTimedOut() throws IOException {
        Rdmo rdmo = sandbox.open();
        try (LockFile _ = store.lockAsWorker(PATIENCE)) {
            assertThatThrownBy(() -> rdmo.dropTarget("default", MOMENT)).isInstanceOf(PendingException.class);
        }
        assertThat(rdmo.targets()).isEmpty();
        assertThat(Disk.list(targets())).hasSize(1);

        sandbox.startWorker();

        eventually().until(() -> Disk.list(targets()).isEmpty());
    }
}
