package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A worker on a port of loopback, and its clients. */
abstract class Fixture {
    /** For a wait that must time out. */
    static final Duration BRIEF = Duration.ofMillis(50);

    static final Duration SHORT_LEASE = Duration.ofSeconds(1);
    /** Outlasts any test, so whatever happens under it has not waited for a lease. */
    static final Duration LONG_LEASE = Duration.ofHours(1);

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    String address = "127.0.0.1:0";

    private Worker latest;

    /** The sandbox closes the clients first, and a worker complains at once of a host that leaves. */
    @AfterEach
    void stopWorkerBeforeHosts() {
        if (latest != null && !sandbox.logged("has region").isEmpty()) {
            latest.close();
        }
    }

    static void requireLibfabric() {
        try {
            Needs.require(!Provider.present().isEmpty(), "a provider of libfabric");
        } catch (IOException e) {
            Needs.require(false, "libfabric: " + e.getMessage());
        }
    }

    /** Makes the workers and the {@link Party} processes that start from now on ask for libfabric. */
    void useLibfabric() throws IOException {
        requireLibfabric();
        Files.createFile(sandbox.file(Party.FABRIC_FILE));
    }

    Worker startWorker(Duration lease) throws IOException {
        return startWorker(Worker.builder(), lease);
    }

    /** A second takes the port of the first. */
    Worker startWorker(Worker.Builder settings, Duration lease) throws IOException {
        FabricOptions options = FabricOptions.defaults().withTimeout(lease);
        if (Files.exists(sandbox.file(Party.FABRIC_FILE))) {
            options = options.withProvider("auto");
        }
        Worker worker = sandbox.own(settings.listen(address, options).start(sandbox.directory()));
        address = worker.address().orElseThrow();
        latest = worker;
        return worker;
    }

    Rdmo connect() {
        return connect(address);
    }

    Rdmo connect(String to) {
        return sandbox.own(Rdmo.connect(to, FabricOptions.defaults().withTimeout(PATIENCE)));
    }

    Relay relay() throws IOException {
        return sandbox.own(new Relay(address));
    }

    /** The file that a {@link HostMain} exposes as the region of that name. */
    Path regionFile(String name, long size) throws IOException {
        Path path = sandbox.file(name + HostMain.SUFFIX);
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(size);
        }
        return path;
    }

    /** Returns once a flush has timed out, and given that reason. */
    static void awaitReason(Endpoint out, String reason) {
        long flush = out.startFlush();
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> out.awaitFlush(flush, BRIEF))
                        .isInstanceOf(PendingException.class)
                        .hasMessageContaining(reason));
    }

    /** Returns once the worker has missed one of the target's regions. */
    void awaitHalt(Target target) throws IOException {
        TargetStore store = sandbox.store().target(target.name());
        eventually().until(() -> store.obstacle().orElse("").contains("is not exposed"));
    }

    /** Returns once every thread has stopped, which is later than the signal is sent. */
    static void stop(Jvm jvm) throws IOException, InterruptedException {
        jvm.signal("STOP");
        eventually().ignoreExceptionsInstanceOf(IOException.class).until(() -> {
            for (Path task : Disk.list(Path.of("/proc/" + jvm.pid() + "/task"))) {
                if (!Files.readString(task.resolve("status")).contains("State:\tT")) {
                    return false;
                }
            }
            return true;
        });
    }

    static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    static void requireStart(Region region, byte[] expected) {
        byte[] found = new byte[expected.length];
        region.read(0, found);
        assertThat(Arrays.mismatch(found, expected))
                .as("the first wrong byte of %s", region)
                .isEqualTo(-1);
    }
}
