package io.rdmo.internal.respport;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.resp.Limits;
import io.rdmo.internal.worker.Settings;
import io.rdmo.internal.worker.Supervisor;
import io.rdmo.testing.RespClient;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A worker that serves RESP, and the target {@code t} with the regions {@code words}, {@code data} and {@code ring}. */
abstract class RespFixture {
    /** For a limit of time that a test waits out. */
    static final Duration SHORT = Duration.ofMillis(100);

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    String address;
    Limits limits = new Limits(1024, PATIENCE, PATIENCE, PATIENCE);
    Credentials credentials = Credentials.NONE;
    Path grants;
    long backlogBytes = Settings.DEFAULTS.backlogBytes();
    Rdmo rdmo;
    Target target;
    Region words;
    Region data;
    Region ring;

    private Supervisor worker;

    @BeforeEach
    void createRegions() {
        address = "unix:" + sandbox.file("resp.sock");
        rdmo = sandbox.open();
        target = rdmo.target("t");
        words = target.create("words", 4096);
        data = target.create("data", 16 << 20);
        ring = target.createRing("ring", 1 << 16);
    }

    void serve() throws IOException {
        RespSettings resp = new RespSettings(RespAddress.parse(address), credentials, grants, limits);
        worker = sandbox.own(
                Supervisor.start(sandbox.directory(), new Settings(1, 1 << 30, backlogBytes, false, null, null, resp)));
        address = worker.respAddress().orElseThrow();
    }

    /** Starts the worker, and returns a client. */
    RespClient start() throws IOException {
        serve();
        return connect();
    }

    void stop() {
        worker.close();
    }

    RespClient restart() throws IOException {
        stop();
        return start();
    }

    RespClient connect() {
        return sandbox.own(new RespClient(address));
    }

    /** Each answer's text must start with the expected text, or be it if that is a number. */
    static void assertAnswers(List<Object> answers, Object... expected) {
        assertThat(answers).hasSameSizeAs(expected);
        for (int i = 0; i < expected.length; i++) {
            if (expected[i] instanceof String start) {
                assertThat(String.valueOf(answers.get(i)))
                        .as("answer %d of %s", i, answers)
                        .startsWith(start);
            } else {
                assertThat(answers.get(i)).as("answer %d of %s", i, answers).hasToString(expected[i].toString());
            }
        }
    }
}
