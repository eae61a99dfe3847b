package io.rdmo.internal.remote;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Watches an exposed ring through the worker, as a client that cannot map the ring does. */
@Tag("slow")
class ExposedWatchTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private final Random random = new Random(16);
    private final List<Long> gaps = new ArrayList<>();
    private String address = "127.0.0.1:0";
    private Worker worker;
    private Target host;
    private Region ring;
    private RingReader reader;
    private Endpoint out;

    private void startWorker() throws IOException {
        worker = sandbox.own(
                Worker.builder().listen(address, FabricOptions.defaults()).start(sandbox.directory()));
        address = worker.address().orElseThrow();
    }

    private RingFeed exposeAndWatch(FabricOptions options, long ringBytes) throws IOException {
        startWorker();
        host = sandbox.own(Rdmo.connect(address, options)).target("t");
        ring = host.exposeRing("events", Arena.ofAuto().allocate(ringBytes, Long.BYTES));
        reader = ring.reader();
        out = host.endpoint("out");
        RemoteBackend backend = sandbox.own(new RemoteBackend(
                Address.parse(address), new LinkSettings(Credentials.NONE, null, null, null, PATIENCE)));
        RemoteTarget far = backend.target("t");
        return new RemoteRingFeed(
                far,
                backend.uplink.client,
                far.find("events").orElseThrow(),
                "",
                (from, to) -> gaps.addAll(List.of(from, to)));
    }

    private byte[] push(int length) {
        byte[] record = new byte[length];
        random.nextBytes(record);
        out.push(ring, record);
        return record;
    }

    private void consume() {
        assertThat(reader.next(PATIENCE)).isTrue();
        reader.release();
    }

    private static void expect(RingFeed watcher, byte[] record) throws IOException {
        assertThat(watcher.next(PATIENCE.toNanos())).isTrue();
        assertThat(watcher.payload().toArray(JAVA_BYTE)).isEqualTo(record);
    }

    @ParameterizedTest(name = "over libfabric: {0}")
    @ValueSource(booleans = {false, true})
    void recordsOfAnyLengthComeWholeLapAfterLapUntilTheRingIsDropped(boolean overFabric) throws IOException {
        FabricOptions options = FabricOptions.defaults();
        if (overFabric) {
            Needs.require(hasLibfabric(), "a provider of libfabric");
            options = options.withProvider("auto");
        }
        try (RingFeed watcher = exposeAndWatch(options, 1 << 20)) {
            for (int round = 0; round < 12; round++) {
                List<byte[]> records = List.of(push(0), push(random.nextInt(300_000)), push(random.nextInt(99)));
                for (byte[] record : records) {
                    expect(watcher, record);
                    consume();
                    assertThat(watcher.position()).isEqualTo(reader.position());
                }
            }
            assertThat(watcher.position()).isGreaterThan(1 << 20);
            assertThat(watcher.next()).isFalse();
            assertThat(gaps).isEmpty();

            host.dropRegion("events", PATIENCE);
            assertThatThrownBy(() -> watcher.next(PATIENCE.toNanos())).isInstanceOf(RingFeed.Dropped.class);
        }
    }

    private static boolean hasLibfabric() {
        try {
            return !Provider.present().isEmpty();
        } catch (IOException noLibrary) {
            return false;
        }
    }

    @Test
    void aWatcherIsToldWhatItMissedAndOutlastsARestartOfTheWorker() throws IOException {
        try (RingFeed watcher = exposeAndWatch(FabricOptions.defaults(), 4096)) {
            // The worker sends nothing before the first call of next.
            for (int number = 0; number < 100; number++) {
                push(56);
                consume();
            }
            expect(watcher, push(56));
            assertThat(gaps).containsExactly(0L, reader.position());

            worker.close();
            sandbox.expectError("is not exposed");
            startWorker();
            expect(watcher, push(8));
            host.dropRegion("events", PATIENCE);
        }
    }
}
