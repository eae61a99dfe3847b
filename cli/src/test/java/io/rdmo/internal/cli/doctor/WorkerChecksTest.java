package io.rdmo.internal.cli.doctor;

import static io.rdmo.internal.cli.doctor.Finding.Result.FAIL;
import static io.rdmo.internal.cli.doctor.Finding.Result.OK;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.FabricOptions;
import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.remote.WorkerProbe;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the doctor says of obstacles between a client and its worker. */
class WorkerChecksTest {
    private static final InetAddress HOST = InetAddress.ofLiteral("127.0.0.1");
    private static final int GREETING_BYTES = 32;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aForwardedPortWithNoWorkerBehindItIsToldFromAClosedPort(boolean resets) throws IOException {
        ServerSocket forwarder = sandbox.own(new ServerSocket(0, 1, HOST));
        start(() -> {
            try (Socket client = forwarder.accept()) {
                client.setSoLinger(resets, 0);
                return client.getInputStream().readNBytes(GREETING_BYTES);
            }
        });
        Route.Remote route = new Route.Remote(addressOf(forwarder), FabricOptions.defaults());

        assertThat(WorkerChecks.of(route, "t")).singleElement().satisfies(finding -> {
            assertThat(finding.result()).isEqualTo(FAIL);
            assertThat(finding.detail()).contains("is open, but the connection ends");
            assertThat(finding.fix()).contains("the worker behind it");
        });
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBlockedDataPortOfLibfabricIsNamedThoughTheWorkersPortIsOpen(boolean refuses) throws IOException {
        try {
            Provider.present();
        } catch (IOException missing) {
            Needs.require(false, "libfabric");
        }
        Worker worker = sandbox.own(
                Worker.builder().listen("127.0.0.1:0", FabricOptions.defaults()).start(sandbox.directory()));
        Address direct = Address.parse(worker.address().orElseThrow());
        assertThat(dataPath(direct, PATIENCE).result()).isEqualTo(OK);

        ServerSocket silent = sandbox.own(new ServerSocket(0, 1, HOST));
        Socket closed = sandbox.own(new Socket());
        closed.bind(new InetSocketAddress(HOST, 0));
        int blockedPort = refuses ? closed.getLocalPort() : silent.getLocalPort();
        ServerSocket relay = sandbox.own(new ServerSocket(0, 1, HOST));
        start(() -> {
            try (Socket client = relay.accept();
                    Socket toWorker = new Socket(HOST, direct.port())) {
                start(() -> passWithDataPort(toWorker, client, blockedPort));
                return client.getInputStream().transferTo(toWorker.getOutputStream());
            }
        });
        Finding finding = dataPath(addressOf(relay), Duration.ofSeconds(2));

        assertThat(finding.result()).isEqualTo(FAIL);
        assertThat(finding.detail()).contains("the control connection works", "must allow the data ports");
        assertThat(finding.fix()).contains("its own ports open", "only the socket");
    }

    private static Finding dataPath(Address worker, Duration timeout) {
        LinkSettings settings = NetworkOptions.settings(FabricOptions.defaults().withProvider("tcp"));
        List<Finding> findings = new ArrayList<>();
        WorkerChecks.addDataPath(new WorkerProbe(worker, settings), timeout, findings);
        return findings.getFirst();
    }

    /** Stands in for a firewall, by changing the port in the {@code sockaddr_in} that the worker gives the client. */
    private static Void passWithDataPort(Socket from, Socket to, int port) throws IOException {
        byte[] bytes = new byte[4096];
        for (int length; (length = from.getInputStream().read(bytes)) > 0; ) {
            for (int at = 0; at + 8 <= length; at++) {
                if (bytes[at] == 2 && Arrays.equals(bytes, at + 4, at + 8, HOST.getAddress(), 0, 4)) {
                    ByteBuffer.wrap(bytes).putShort(at + 2, (short) port);
                }
            }
            to.getOutputStream().write(bytes, 0, length);
        }
        return null;
    }

    private static Address addressOf(ServerSocket port) {
        return new Address(HOST.getHostAddress(), port.getLocalPort());
    }

    private static void start(Callable<?> work) {
        Thread.ofPlatform().start(new FutureTask<>(work));
    }
}
