package io.rdmo.it.network;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.testing.Jvm;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which carrier a link gets. */
class CarrierTest extends Fixture {
    @Tag("slow")
    @Test
    void byDefaultOnePortCarriesEverythingAndNobodyLoadsLibfabric() throws Exception {
        String timeout = Long.toString(PATIENCE.toMillis());
        Jvm worker = Jvm.brief(sandbox, WorkerMain.class, address, timeout);
        address = worker.await("ready ");
        Relay relay = relay();
        regionFile("log", 2 << 20);
        Jvm host = Jvm.brief(sandbox, HostMain.class, relay.address(), timeout, "log");
        host.await("ready");
        Target target = connect(relay.address()).target(Party.MAIN_TARGET);
        byte[] payload = noise(1 << 20);

        try (Endpoint out = target.endpoint("e")) {
            out.append(
                    target.create("words", 8).pointer(0, target.region("log")),
                    Arena.ofAuto().allocateFrom(JAVA_BYTE, payload));
            out.flush(PATIENCE);
        }

        requireStart(target.region("log"), payload);
        for (Jvm party : List.of(host, worker)) {
            assertThat(Files.readString(Path.of("/proc/" + party.pid() + "/maps")))
                    .doesNotContain("libfabric");
        }
        host.finish();
    }

    @ParameterizedTest(name = "the worker asks: {0}")
    @ValueSource(booleans = {false, true})
    void libfabricCarriesTheLinkIfEitherSideAsks(boolean workerAsks) throws IOException {
        requireLibfabric();
        FabricOptions plain = FabricOptions.defaults().withTimeout(PATIENCE);
        FabricOptions asking = plain.withProvider("auto");
        Worker worker =
                Worker.builder().listen(address, workerAsks ? asking : plain).start(sandbox.directory());
        Rdmo host = sandbox.own(Rdmo.connect(worker.address().orElseThrow(), workerAsks ? plain : asking));
        sandbox.own(worker);

        host.target(Party.MAIN_TARGET).expose("words", Arena.ofAuto().allocate(8, 8));

        eventually()
                .untilAsserted(() -> assertThat(sandbox.logged("has region words in"))
                        .singleElement()
                        .asString()
                        .contains(" over tcp"));
        assertThat(sandbox.logged("in the clear")).as("on loopback").isEmpty();
    }
}
