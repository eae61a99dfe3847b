package io.rdmo.worker.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class FloodTest extends Guarded {
    private static final int FLOOD = 2000;

    /** The 256 strangers that may wait, those just dismissed, and the clients' own. */
    private static final int MOST_DESCRIPTORS = 400;

    private static final Duration BETWEEN_COMPLAINTS = Duration.ofSeconds(10);

    @Test
    void garbageIsHungUpOnWithoutAWordOrALogLine() throws IOException {
        int port = startWorker(with(TOKEN));
        Random random = new Random(1);
        for (int length : new int[] {STEP_BYTES, 100, 4096}) {
            byte[] garbage = new byte[length];
            random.nextBytes(garbage);
            Socket stranger = knock(port);
            stranger.getOutputStream().write(garbage);
            assertThat(rest(stranger)).isEmpty();
        }
        new Client(connect(port, with(TOKEN)), "after").work();
    }

    @Test
    void aFloodCostsBoundedDescriptorsAndOneLogLineWhileClientsWorkAndConnect() throws Exception {
        FabricOptions options = with(TOKEN);
        int port = startWorker(options);
        Client steady = new Client(connect(port, options), "steady");
        steady.work();
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        // The sandbox puts the real one back.
        System.setErr(new PrintStream(log, true, UTF_8));
        long start = System.nanoTime();

        FutureTask<Void> newcomer = null;
        for (int i = 1; i <= FLOOD; i++) {
            pester(knock(port), i);
            if (i == FLOOD / 2) {
                Rdmo rdmo = connect(port, options);
                newcomer = new FutureTask<>(() -> new Client(rdmo, "newcomer").work(), null);
                Thread.ofPlatform().start(newcomer);
            }
            if (i % 500 == 0) {
                steady.work();
                assertThat(Sockets.connected())
                        .filteredOn(end -> end.port() == port)
                        .hasSizeBetween(2, MOST_DESCRIPTORS);
            }
        }
        newcomer.get();
        new Client(connect(port, options), "latecomer").work();

        List<String> lines = log.toString(UTF_8)
                .lines()
                .filter(line -> !line.contains("INFO") || line.contains("127.0.0.1"))
                .toList();
        long periods = Duration.ofNanos(System.nanoTime() - start).dividedBy(BETWEEN_COMPLAINTS);
        assertThat(lines).hasSizeBetween(1, 1 + (int) periods).allMatch(line -> line.contains("turned away"));
    }

    /** It stops before, in or after its greeting, or in its proof, or gives a wrong one. */
    private static void pester(Socket stranger, int turn) throws IOException {
        try {
            stranger.getOutputStream().write(Arrays.copyOf(greeting(3), turn % 5 * STEP_BYTES / 2));
        } catch (SocketException dismissedAlready) {
            return;
        }
    }

    @Tag("slow")
    @Test
    void tlsHandshakesThatAdmitNoOneAreCutOffWhileAClientWorksAndAnotherHostConnects() throws Exception {
        int port = startWorker(with(TOKEN));
        Client steady = new Client(connect(port, with(TOKEN)), "steady");
        byte[] hello = new Impostor(Certificates.issue("stranger", null)).clientHello();

        for (boolean isAnswered = true; isAnswered; steady.work()) {
            try (Socket stranger = new Socket(HOST, port, InetAddress.ofLiteral("127.0.0.2"), 0)) {
                greet(stranger);
                stranger.getOutputStream().write(hello);
                isAnswered = stranger.getInputStream().read() >= 0;
            } catch (SocketException reset) {
                isAnswered = false;
            }
        }

        new Client(connect(port, with(TOKEN)), "newcomer").work();
        awaitWarning("turned away 127.0.0.2: too many TLS handshakes have failed");
    }

    @Test
    void strangersWhoSendOneByteOfTlsMakeRoomAtOnceAndDoNotEvictASlowClientOfAnotherHost() throws Exception {
        int port = startWorker(with(TOKEN));
        byte[] hello = new Impostor(Certificates.issue("slow", null)).clientHello();
        Socket slow = knock(port);
        greet(slow);

        for (int i = 0; i < 300; i++) {
            Socket stranger = sandbox.own(new Socket(HOST, port, InetAddress.ofLiteral("127.0.0.2"), 0));
            greet(stranger);
            stranger.getOutputStream().write(hello[0]);
        }

        slow.getOutputStream().write(hello);
        assertThat(slow.getInputStream().read())
                .as("a record of TLS's handshake")
                .isEqualTo(hello[0]);
    }

    private static void greet(Socket stranger) throws IOException {
        stranger.getOutputStream().write(greeting(3));
        stranger.getInputStream().readNBytes(STEP_BYTES);
    }
}
