package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.SocketException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConnectionGuardTest extends Network {
    private ConnectionGuard connectionGuard;

    @BeforeEach
    void letThePeerIn() {
        assumeTcp();
        connectionGuard = new ConnectionGuard(far.adapter);
        reach(near, toFar, far);
    }

    private Socket knock() throws IOException {
        Socket stranger = new Socket(Node.ADDRESS, port(far));
        stranger.setSoTimeout((int) PATIENCE.toMillis());
        return stranger;
    }

    private boolean seesAStranger() {
        try {
            connectionGuard.watch(1);
            return false;
        } catch (IOException e) {
            return true;
        }
    }

    @Test
    void shuttingItResetsWhoeverWaitsRefusesNewcomersAndLeavesThePeer() throws IOException {
        try (Socket waiting = knock()) {
            connectionGuard.shut(1);
            assertThatThrownBy(waiting.getInputStream()::read).isInstanceOf(SocketException.class);
        }
        assertThatThrownBy(this::knock).isInstanceOf(ConnectException.class);
        deliver(near, toFar, far, pattern(100));
        deliver(far, far.insert(near), near, pattern(200));
    }

    @Test
    void itDoesNotShutWithAStrangerInsideAndClosingItThrowsTheStrangerOut() throws IOException {
        assertThat(seesAStranger()).isFalse();
        try (Socket inside = knock()) {
            until(this::seesAStranger);
            assertThatThrownBy(() -> connectionGuard.shut(1)).hasMessageContaining("a stranger has connected");
            connectionGuard.close();
            assertThat(inside.getInputStream().read()).isEqualTo(-1);
        }
    }
}
