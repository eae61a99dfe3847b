package io.rdmo.internal.link;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.access.AccessFiles;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.time.InstantSource;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The JDK changes a connection's keys after 128 GiB, which a busy link reaches in minutes. */
class KeyUpdateTest {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    @Test
    void messagesGoOnBothWaysWhileEitherSideChangesItsKeys() throws IOException {
        Credentials credentials = Credentials.read(Files.writeString(sandbox.file("token"), "0123456789abcdef"));
        Tls tls = new AccessFiles(credentials, null, sandbox.store().path(), "localhost", InstantSource.system())
                .get()
                .tls();
        ServerSocketChannel port = sandbox.own(ServerSocketChannel.open())
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        Connection[] ends = {
            sandbox.own(new Connection(SocketChannel.open(port.getLocalAddress()))),
            sandbox.own(new Connection(port.accept()))
        };
        SSLEngine[] engines = {tls.clientEngine(new Address("localhost", 1)), tls.workerEngine()};
        ends[0].startTls(engines[0]);
        ends[1].startTls(engines[1]);
        for (int done = 0; done < 2; ) {
            done = (ends[0].shakeHands() ? 1 : 0) + (ends[1].shakeHands() ? 1 : 0);
        }

        Deadline deadline = Deadline.after(PATIENCE);
        for (int turn = 0; turn < 24; turn++) {
            int sender = turn / 2 % 2;
            // In TLS 1.3 this sends a KeyUpdate, and asks for one in return.
            engines[turn % 3 % 2].beginHandshake();
            new Wire(ends[sender]).send(new Message().put(turn), deadline);

            assertThat(new Wire(ends[1 - sender]).receive(8, deadline).number()).isEqualTo(turn);
        }
    }
}
