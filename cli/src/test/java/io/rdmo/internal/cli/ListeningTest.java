package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.rdmo.FabricOptions;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** Runs commands against a worker that listens on loopback, and whose directory is theirs too. */
abstract class ListeningTest extends CommandTest {
    String address;

    /** Without it the tests are skipped, except in CI, where they fail. */
    @BeforeAll
    static void needLibfabric() {
        try {
            Provider.present();
        } catch (IOException missing) {
            assertThat(Boolean.parseBoolean(System.getenv("CI")))
                    .as(missing.getMessage())
                    .isFalse();
            abort(missing.getMessage());
        }
    }

    @BeforeEach
    void listen() throws IOException {
        listen(FabricOptions.defaults());
    }

    void listen(FabricOptions options) throws IOException {
        stopWorker();
        address = startWorker(Worker.builder().listen("127.0.0.1:0", options))
                .address()
                .orElseThrow();
    }

    /** The words of the line, and {@code --worker}. */
    String[] far(String line) {
        return Stream.concat(Stream.of(line.split(" ")), Stream.of("--worker", address))
                .toArray(String[]::new);
    }

    /** Runs a command that changes nothing both ways, which must give the same. */
    Result bothWays(String line) {
        Result far = rdmo(far(line));
        assertThat(far).isEqualTo(rdmo(line.split(" ")));
        return far;
    }
}
