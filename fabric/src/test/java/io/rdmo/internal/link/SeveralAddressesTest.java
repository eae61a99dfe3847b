package io.rdmo.internal.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SeveralAddressesTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static final Address NAME = new Address("name", 1);

    private final FakeLocks locks = new FakeLocks();

    private static InetAddress host(int number) {
        return InetAddress.ofLiteral("127.0.0." + number);
    }

    private static List<InetSocketAddress> at(int port, int... hosts) {
        return IntStream.of(hosts)
                .mapToObj(number -> new InetSocketAddress(host(number), port))
                .toList();
    }

    @Test
    void aWorkerIsReachedPastAnAddressThatRefusesAndOneThatIsSilent() throws Exception {
        try (Listener worker = Listener.open(new Address("127.0.0.3", 0), () -> AdmissionPolicy.LOCAL, locks);
                ServerSocket _ = new ServerSocket(worker.address().port(), 50, host(2))) {
            List<InetSocketAddress> addresses = at(worker.address().port(), 4, 2, 3);
            FutureTask<Wire> dialled = new FutureTask<>(
                    () -> Dialer.dial(NAME, addresses, Credentials.NONE, locks, Deadline.after(PATIENCE)));
            Thread.ofPlatform().start(dialled);
            while (!dialled.isDone()) {
                worker.accept(Duration.ofMillis(10), _ -> {}).forEach(Wire::close);
            }
            dialled.get().close();
        }
    }

    @Test
    void aDenialAtOneAddressIsReportedRatherThanAnothersRefusal() throws Exception {
        try (ServerSocket other = new ServerSocket(0, 1, host(2))) {
            FutureTask<Integer> answered = new FutureTask<>(() -> {
                try (Socket client = other.accept()) {
                    client.getOutputStream().write(new byte[Greeting.BYTES]);
                    return client.getInputStream().readAllBytes().length;
                }
            });
            Thread.ofPlatform().start(answered);
            List<InetSocketAddress> addresses = at(other.getLocalPort(), 3, 2, 4);

            assertThatThrownBy(() -> Dialer.dial(NAME, addresses, Credentials.NONE, locks, Deadline.after(PATIENCE)))
                    .isInstanceOf(Denied.class)
                    .hasMessageContaining("does not speak rdmo's protocol");
            assertThat(answered.get()).isEqualTo(Greeting.BYTES);
        }
    }

    @Test
    void aPortListensOnEachAddressThatThisHostHas() throws IOException {
        // Binding sends nothing, and no host has an address that is reserved for documentation.
        InetSocketAddress foreign = new InetSocketAddress(InetAddress.ofLiteral("203.0.113.7"), 0);
        List<InetSocketAddress> addresses = List.of(foreign, at(0, 2).getFirst(), at(0, 3).getFirst());
        try (ServerPort port = ServerPort.open(new Address("name", 0), addresses, 1)) {
            for (InetSocketAddress each : at(port.address().port(), 2, 3)) {
                try (SocketChannel _ = SocketChannel.open(each)) {
                    SocketChannel accepted;
                    while ((accepted = port.accept()) == null) {
                        Thread.onSpinWait();
                    }
                    assertThat(accepted.getLocalAddress()).isEqualTo(each);
                    accepted.close();
                }
            }
        }
    }

    @Test
    void aPortThatIsTakenOnOneOfTheAddressesIsLeftFreeOnTheOthers() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, host(3))) {
            int port = taken.getLocalPort();
            assertThatIOException()
                    .isThrownBy(() -> ServerPort.open(new Address("name", port), at(port, 2, 3), 1))
                    .withMessageContaining("cannot listen on name:" + port);
            new ServerSocket(port, 1, host(2)).close();
        }
    }
}
