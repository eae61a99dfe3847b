package io.rdmo.worker.security;

import io.rdmo.it.mishap.Client;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.UnavailableException;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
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
        sandbox.expectError("turned away 127.0.0.1: it has another token");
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
        ServerSocket connectionGuard = sandbox.own(new ServerSocket(0, 1, HOST));
        FutureTask<byte[]> impostor = new FutureTask<>(() -> {
            try (Socket client = connectionGuard.accept()) {
                client.getOutputStream().write(client.getInputStream().readNBytes(STEP_BYTES));
                byte[] proof = client.getInputStream().readNBytes(STEP_BYTES);
                client.getOutputStream().write(echoesTheProof ? proof : new byte[STEP_BYTES]);
                return rest(client);
            }
        });
        Thread.ofPlatform().start(impostor);
        assertDenied(connect(connectionGuard.getLocalPort(), with(TOKEN)), "another token");
        assertThat(impostor.get()).isEmpty();
    }

    @Test
    void aClientOfAnotherVersionLearnsTheWorkersAndNothingMore() throws IOException {
        Socket stranger = knock(startWorker(with(TOKEN)));
        stranger.getOutputStream().write(greeting(1));
        assertThat(rest(stranger)).hasSize(STEP_BYTES).startsWith(Arrays.copyOf(greeting(3), 16));
        sandbox.expectError("it speaks version 1 of the protocol");
    }

    @Test
    void theTokenNeverCrossesTheWireAndWhatDoesCannotBeReplayed() throws IOException {
        int port = startWorker(with(TOKEN));
        Tap tap = sandbox.own(new Tap(port));
        new Client(connect(tap.port(), with(TOKEN)), "in-the-clear").work();
        eventually().until(() -> tap.streams.size() >= 4);
        assertThat(tap.streams)
                .map(stream -> stream.toString(ISO_8859_1))
                .anyMatch(text -> text.contains("in-the-clear"))
                .noneMatch(text -> text.contains(TOKEN.substring(0, 8)));

        Socket stranger = knock(port);
        stranger.getOutputStream().write(tap.streams.getFirst().toByteArray(), 0, 2 * STEP_BYTES);
        assertThat(rest(stranger)).hasSize(2 * STEP_BYTES).endsWith(new byte[STEP_BYTES]);
        sandbox.expectError("it has another token");
    }
}
