package io.rdmo.worker.security;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.fabric.Provider;
import io.rdmo.internal.link.Address;
import io.rdmo.testing.Needs;
import io.rdmo.testing.Sandbox;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A worker on loopback, and the means to come to it as a client or as a stranger. */
abstract class Guarded {
    static final String TOKEN = "kWq3v9ZxT1bN7mLp0cRs";
    static final InetAddress HOST = InetAddress.ofLiteral("127.0.0.1");

    /** Of a greeting, and of a proof. */
    static final int STEP_BYTES = 32;

    /** The flags in the greeting of a worker that has a token. */
    static final int TOKEN_AND_TLS = 3;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    /** Keeps one endpoint, and so one link, open. */
    static final class Client {
        private final Region counts;
        private final Endpoint out;

        Client(Rdmo rdmo, String name) {
            Target target = rdmo.target("t");
            counts = target.create(name, 4096);
            out = target.endpoint(name);
        }

        void work() {
            long before = counts.counter(0);
            out.add(counts, 0, 1);
            out.flush(PATIENCE);
            assertThat(counts.counter(0)).isEqualTo(before + 1);
        }
    }

    /** Returns options for libfabric's tcp provider, or skips the test where the library is missing. */
    FabricOptions overFabric(String token) throws IOException {
        try {
            Provider.present();
        } catch (IOException missing) {
            Needs.require(false, "libfabric");
        }
        return with(token).withProvider("tcp;ofi_rxm");
    }

    FabricOptions with(String token) throws IOException {
        return FabricOptions.defaults().withTokenFile(Files.writeString(sandbox.file(token), token));
    }

    /** Returns its port. */
    int startWorker(FabricOptions options) throws IOException {
        return startWorker(Worker.builder(), options);
    }

    int startWorker(Worker.Builder builder, FabricOptions options) throws IOException {
        Worker worker = sandbox.own(builder.listen("127.0.0.1:0", options).start(sandbox.directory()));
        return Address.parse(worker.address().orElseThrow()).port();
    }

    Rdmo connect(int port, FabricOptions options) {
        return sandbox.own(Rdmo.connect("127.0.0.1:" + port, options.withTimeout(PATIENCE)));
    }

    Socket knock(int port) throws IOException {
        Socket socket = sandbox.own(new Socket(HOST, port));
        socket.setSoTimeout((int) PATIENCE.toMillis());
        return socket;
    }

    /** That of a peer that says it has a token. */
    static byte[] greeting(int version) {
        byte[] greeting = Arrays.copyOf("RDMOLINK".getBytes(US_ASCII), STEP_BYTES);
        greeting[8] = (byte) version;
        greeting[10] = (byte) version;
        greeting[12] = 1;
        return greeting;
    }

    /** What more comes until the other side hangs up, which it must. */
    static byte[] rest(Socket socket) throws IOException {
        try {
            return socket.getInputStream().readAllBytes();
        } catch (SocketException reset) {
            return new byte[0];
        }
    }

    /** Takes a client's greeting, and greets it as a worker with those flags. */
    static void answerGreeting(Socket client, int flags) throws IOException {
        byte[] greeting = client.getInputStream().readNBytes(STEP_BYTES);
        greeting[12] = (byte) flags;
        client.getOutputStream().write(greeting);
    }

    static <T> FutureTask<T> start(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.ofPlatform().start(task);
        return task;
    }

    /** The worker logs a denial after the client has heard it. */
    void awaitWarning(String text) {
        sandbox.expectError(text);
        Sandbox.eventually().until(() -> !sandbox.logged(text).isEmpty());
    }
}
