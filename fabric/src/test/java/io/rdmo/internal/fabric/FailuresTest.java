package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FailuresTest extends Network {
    /** Leaves a write, a read and a pool's worth of sends in flight to a peer that has stopped polling. */
    private Registration clog() throws IOException {
        reach(near, toFar, far);
        Registration remote = far.adapter.register(arena.allocate(64), Access.REMOTE_READ_WRITE);
        Registration local = near.adapter.register(filled(128), Access.LOCAL);
        polled.remove(far);
        start(token -> near.adapter.write(toFar, local, 0, remote.remoteAddress(), remote.key(), 64, token));
        start(token -> near.adapter.read(toFar, local, 64, remote.remoteAddress(), remote.key(), 64, token));
        byte[] message = pattern(near.adapter.limits().messageBytes());
        until(() -> !near.trySend(toFar, message, token()) && !near.adapter.poll() && near.adapter.freeBuffers() == 0);
        return local;
    }

    private boolean isDrained() {
        return near.adapter.queueLevel() == 0 && near.adapter.freeBuffers() == Node.OPTIONS.transmitBuffers();
    }

    @Test
    void whenAPeerGoesItsOperationsFailAndOtherPeersAreServed() throws IOException {
        clog();
        close(far);
        until(this::isDrained);
        assertThat(near.failed).isNotEmpty();
        Node third = open(Node.OPTIONS);
        deliver(near, near.insert(third), third, pattern(100));
    }

    @Test
    void closingFailsEveryOperationAndFreesTheirMemory() throws IOException {
        Registration local = clog();
        int inFlight = near.adapter.queueLevel();
        close(near);
        assertThat(near.failed.values())
                .hasSize(inFlight)
                .allSatisfy(cause -> assertThat(cause).hasMessageContainingAll("closing", "Operation canceled"));
        assertThat(local.isValid()).isFalse();
        local.close();
    }

    @Test
    void aPeerThatComesBackAtItsAddressIsReachedAgain() throws IOException {
        reach(near, toFar, far);
        int samePort = port(far);
        close(far);
        Node reborn = open(Node.OPTIONS, onPort(samePort));
        reach(near, toFar, reborn);
    }

    @Test
    void aReceiverKeepsItsBuffersWhenSendersVanishInMidMessage() throws IOException {
        far = open(Node.OPTIONS.withBuffers(64 << 10, 2, 1));
        for (int i = 0; i < 4; i++) {
            toFar = near.insert(far);
            clog();
            close(near);
            near = open(Node.OPTIONS);
            polled.add(far);
        }
        Peer peer = near.insert(far);
        start(token -> near.trySend(peer, pattern(77), token));
        until(() -> far.received.stream().anyMatch(message -> message.length == 77));
    }

    @Test
    void garbageAndSilentConnectionsDisturbNoPeer() throws IOException {
        assumeTcp();
        List<Socket> strangers = new ArrayList<>();
        try {
            for (int length : new int[] {0, 3, 40, 4096}) {
                strangers.add(new Socket(Node.ADDRESS, port(far)));
                strangers.getLast().getOutputStream().write(pattern(length));
            }
            deliver(near, toFar, far, pattern(100));
            assertThat(far.received).hasSize(1);
        } finally {
            for (Socket stranger : strangers) {
                stranger.close();
            }
        }
    }

    @Test
    void closingLeavesNoDescriptorOpen() throws IOException {
        long before = descriptors();
        Node node = open(Node.OPTIONS);
        close(node);
        assertThat(descriptors()).isLessThanOrEqualTo(before);
    }

    private static long descriptors() throws IOException {
        try (var entries = Files.list(Path.of("/proc/self/fd"))) {
            return entries.count();
        }
    }
}
