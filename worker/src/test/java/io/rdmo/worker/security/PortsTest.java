package io.rdmo.worker.security;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Rdmo;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Dialer;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.WriteAccess;
import io.rdmo.worker.security.Sockets.Entry;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.ConnectException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PortsTest extends Guarded {
    private static final int FOR_BATCHES = 1;

    private static <T> List<T> without(List<T> all, List<T> before) {
        return all.stream().filter(entry -> !before.contains(entry)).toList();
    }

    @Test
    void nothingListensUnlessAsked() throws IOException {
        List<Entry> before = Sockets.listening();
        sandbox.startWorker();
        new Client(sandbox.open(), "local").work();
        assertThat(without(Sockets.listening(), before)).isEmpty();
    }

    @Test
    void byDefaultEverythingGoesThroughTheWorkersPort() throws IOException {
        List<Entry> before = Sockets.connected();
        int port = startWorker(with(TOKEN));
        Rdmo rdmo = connect(port, with(TOKEN));
        new Client(rdmo, "remote").work();
        rdmo.target("host").expose("exposed", Arena.ofAuto().allocate(4096, 8));

        assertThat(without(Sockets.connected(), before))
                .isNotEmpty()
                .allMatch(end -> end.port() == port || end.peerPort() == port);
        rdmo.target("host").dropRegion("exposed", PATIENCE);
    }

    @Test
    void onceFabricLinksAreReadyOnlyTheWorkersPortListensAndTheirOwnRefuseAStranger() throws IOException {
        List<Entry> listeningBefore = Sockets.listening();
        List<Entry> connectedBefore = Sockets.connected();
        int port = startWorker(with(TOKEN));
        Rdmo rdmo = connect(port, overFabric(TOKEN));
        Client client = new Client(rdmo, "remote");
        client.work();
        rdmo.target("host").expose("exposed", Arena.ofAuto().allocate(4096, 8));

        assertThat(without(Sockets.listening(), listeningBefore)).containsExactly(new Entry(Sockets.LOOPBACK, port, 0));
        List<Entry> dataEnds = without(Sockets.connected(), connectedBefore).stream()
                .filter(end -> end.port() != port && end.peerPort() != port)
                .toList();
        assertThat(dataEnds).as("the ends of one connection for each link").hasSize(4);
        for (Entry end : dataEnds) {
            assertThatThrownBy(() -> knock(end.port())).isInstanceOf(ConnectException.class);
        }
        client.work();
        rdmo.target("host").dropRegion("exposed", PATIENCE);
    }

    /** A client that has the token, and has been promised a link over libfabric. */
    private Wire dial(int port) throws IOException {
        Deadline deadline = Deadline.after(PATIENCE);
        Credentials token = Credentials.read(with(TOKEN).tokenFile().orElseThrow());
        Wire wire = sandbox.own(Dialer.dial(new Address("127.0.0.1", port), token, WriteAccess::lock, deadline));
        wire.send(new Message().put(FOR_BATCHES), deadline);
        wire.send(new Message().put(true), deadline);
        assertThat(wire.receive(4096, deadline).flag()).isTrue();
        return wire;
    }

    @Test
    void strangersWhoComeWhileALinkIsSetUpAreThrownOutWithItAndOtherLinksGoOn() throws IOException {
        int port = startWorker(with(TOKEN));
        Client client = new Client(connect(port, overFabric(TOKEN)), "remote");
        client.work();
        List<Entry> before = Sockets.listening();
        Deadline deadline = Deadline.after(PATIENCE);
        Wire slow = dial(port);
        slow.send(new Message().put(1).put("tcp;ofi_rxm"), deadline);
        Message answer = slow.receive(4096, deadline);
        assertThat(answer.flag()).isTrue();
        assertThat(answer.text()).isEqualTo("tcp;ofi_rxm");

        int dataPort = without(Sockets.listening(), before).getFirst().port();
        List<Socket> strangers = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            strangers.add(knock(dataPort));
        }
        // The worker never speaks first, so any address will do. It would wait 30 seconds for this client's probe.
        slow.send(new Message().put(answer.bytes()).put(4096), deadline);
        for (Socket stranger : strangers) {
            stranger.setSoTimeout(20_000);
            assertThat(rest(stranger)).isEmpty();
        }
        eventually().until(() -> slow.look() == Wire.Silence.GONE);
        client.work();
    }
}
