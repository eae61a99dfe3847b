package io.rdmo.worker.security;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.worker.Worker;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AuthenticationTest extends Guarded {
    private void assertDenied(Rdmo rdmo, String why) throws IOException {
        assertThatThrownBy(() -> rdmo.target("t").create("r", 64))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("cannot use", why);
        assertThat(sandbox.store().targetNames()).isEmpty();
    }

    @Test
    void offLoopbackAWorkerWithoutATokenDoesNotStart() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sandbox.own(Worker.builder()
                        .listen("0.0.0.0:0", FabricOptions.defaults())
                        .start(sandbox.directory())))
                .withMessageContaining("needs a token file");
    }

    @Test
    void aClientWithAnotherTokenIsTurnedAway() throws IOException {
        assertDenied(connect(startWorker(with(TOKEN)), with(TOKEN + "x")), "another token");
        awaitWarning("turned away 127.0.0.1: it has another token");
    }

    @Test
    void aClientWithoutATokenIsToldToGiveOne() throws IOException {
        assertDenied(connect(startWorker(with(TOKEN)), FabricOptions.defaults()), "needs a token");
    }

    @Test
    void aClientWithATokenRefusesAWorkerWithoutOne() throws IOException {
        assertDenied(connect(startWorker(FabricOptions.defaults()), with(TOKEN)), "cannot prove itself");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClientTellsNothingToAWorkerThatCannotProveTheToken(boolean echoesTheProof) throws Exception {
        ServerSocket port = sandbox.own(new ServerSocket(0, 1, HOST));
        FutureTask<byte[]> impostor = start(() -> {
            try (Socket client = port.accept()) {
                answerGreeting(client, TOKEN_AND_TLS);
                Socket secured = new Impostor(Certificates.issue("impostor", null)).secure(client, false);
                byte[] proof = secured.getInputStream().readNBytes(STEP_BYTES);
                secured.getOutputStream().write(echoesTheProof ? proof : new byte[STEP_BYTES]);
                return rest(secured);
            }
        });

        assertDenied(connect(port.getLocalPort(), with(TOKEN)), "another token");
        assertThat(impostor.get()).isEmpty();
    }

    @Test
    void aClientWithATokenIsNotTalkedIntoTheClear() throws Exception {
        ServerSocket port = sandbox.own(new ServerSocket(0, 1, HOST));
        FutureTask<byte[]> heard = start(() -> {
            try (Socket client = port.accept()) {
                answerGreeting(client, 1);
                return rest(client);
            }
        });

        assertDenied(connect(port.getLocalPort(), with(TOKEN)), "it offers no TLS");
        assertThat(heard.get()).isEmpty();
    }

    @Test
    void aRelayThatEndsTlsItselfIsRefusedThoughItPassesOnEveryByte() throws Exception {
        Socket worker = knock(startWorker(with(TOKEN)));
        ServerSocket port = sandbox.own(new ServerSocket(0, 1, HOST));
        Impostor impostor = new Impostor(Certificates.issue("relay", null));
        FutureTask<byte[]> relay = start(() -> {
            try (Socket client = port.accept()) {
                passStep(client, worker);
                passStep(worker, client);
                Socket fromClient = impostor.secure(client, false);
                Socket toWorker = impostor.secure(worker, true);
                passStep(fromClient, toWorker);
                return passStep(toWorker, fromClient);
            }
        });

        assertDenied(connect(port.getLocalPort(), with(TOKEN)), "a relay in between ends TLS itself");
        assertThat(relay.get()).as("the verdict").isEqualTo(new byte[STEP_BYTES]);
        awaitWarning("turned away 127.0.0.1");
    }

    private static byte[] passStep(Socket from, Socket to) throws IOException {
        byte[] step = from.getInputStream().readNBytes(STEP_BYTES);
        to.getOutputStream().write(step);
        return step;
    }

    @Test
    void anOlderTlsIsRefused() throws Exception {
        Socket stranger = knock(startWorker(with(TOKEN)));
        stranger.getOutputStream().write(greeting(3));
        stranger.getInputStream().readNBytes(STEP_BYTES);
        SSLSocket secured = new Impostor(Certificates.issue("old", null)).secure(stranger, true);
        secured.setEnabledProtocols(new String[] {"TLSv1.2"});

        assertThatThrownBy(secured::startHandshake).hasMessageContaining("protocol_version");
        eventually().until(() -> !sandbox.logged("TLS with it has failed").isEmpty());
        awaitWarning("TLS with it has failed");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aWorkerOfAnOlderVersionIsRefusedByName(int version) throws Exception {
        ServerSocket port = sandbox.own(new ServerSocket(0, 1, HOST));
        FutureTask<byte[]> heard = start(() -> {
            try (Socket client = port.accept()) {
                client.getOutputStream().write(greeting(version));
                return rest(client);
            }
        });

        assertDenied(connect(port.getLocalPort(), with(TOKEN)), "it speaks version " + version + " of the protocol");
        assertThat(heard.get()).as("all that the old worker gets").hasSize(STEP_BYTES);
    }

    @Test
    void aClientOfAnotherVersionLearnsTheWorkersAndNothingMore() throws IOException {
        Socket stranger = knock(startWorker(with(TOKEN)));
        stranger.getOutputStream().write(greeting(1));
        assertThat(rest(stranger)).hasSize(STEP_BYTES).startsWith(Arrays.copyOf(greeting(3), 12));
        awaitWarning("it speaks version 1 of the protocol");
    }

    @Test
    void aCaptureShowsNoTokenNameOrPayloadAndCannotBeReplayed() throws IOException {
        int port = startWorker(with(TOKEN));
        Tap tap = sandbox.own(new Tap(port));
        Target target = connect(tap.port(), with(TOKEN)).target("secret-target");
        Region region = target.create("secret-region", 1 << 20);
        byte[] payload = "secret-payload!!".repeat(1 << 15).getBytes(ISO_8859_1);
        try (Endpoint out = target.endpoint("secret-endpoint")) {
            out.append(target.create("tails", 8).pointer(0, region), payload);
            out.flush(PATIENCE);
        }
        byte[] back = new byte[payload.length];
        region.read(0, back);
        assertThat(back).isEqualTo(payload);

        assertThat(tap.streams.stream().mapToInt(ByteArrayOutputStream::size).sum())
                .as("the payload has passed the relay both ways")
                .isGreaterThan(2 * payload.length);
        assertThat(tap.streams)
                .map(stream -> stream.toString(ISO_8859_1))
                .noneMatch(text -> text.contains("secret-") || text.contains(TOKEN.substring(0, 8)));
        Socket stranger = knock(port);
        stranger.getOutputStream().write(tap.streams.getFirst().toByteArray());
        rest(stranger);
        awaitWarning("TLS with it has failed");
    }
}
