package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MessagesTest extends Network {
    @Test
    void messagesOfEverySizeArriveWhole() {
        AdapterLimits limits = near.adapter.limits();
        for (int length :
                new int[] {1, limits.injectBytes(), limits.injectBytes() + 1, 20_000, limits.messageBytes()}) {
            deliver(near, toFar, far, pattern(length));
        }
        assertThat(near.adapter.queueLevel()).isZero();
        assertThat(near.adapter.freeBuffers()).isEqualTo(Node.OPTIONS.transmitBuffers());
    }

    @Test
    void farMoreMessagesThanBuffersArriveOnceEach() throws IOException {
        Node small = open(Node.OPTIONS.withBuffers(1024, 4, 4));
        Peer peer = near.insert(small);
        for (int i = 0; i < 1000; i++) {
            byte[] message = ByteBuffer.allocate(8 + i).putLong(i).array();
            start(token -> near.trySend(peer, message, token));
        }
        until(() -> small.received.size() == 1000 && near.completed.size() == 1000);
        assertThat(small.received.stream()
                        .map(message -> ByteBuffer.wrap(message).getLong())
                        .sorted())
                .containsExactlyElementsOf(LongStream.range(0, 1000).boxed().toList());
    }

    @Test
    void aBufferInFlightIsNotFreeButAnInjectedOneIs() throws IOException {
        reach(near, toFar, far);
        int all = near.adapter.freeBuffers();
        assertThat(near.trySend(toFar, pattern(near.adapter.limits().injectBytes()), token()))
                .isTrue();
        assertThat(near.adapter.freeBuffers()).isEqualTo(all);
        assertThat(near.trySend(toFar, pattern(30_000), token())).isTrue();
        assertThat(near.adapter.freeBuffers()).isEqualTo(all - 1);
        assertThat(near.adapter.queueLevel()).isEqualTo(2);
        until(() -> near.adapter.freeBuffers() == all && near.adapter.queueLevel() == 0);
    }

    @Test
    void aFullQueueAndAnEmptyPoolPushBack() throws IOException {
        Node narrow = open(Node.withOperations(2).withBuffers(1024, 4, 1));
        Peer peer = narrow.insert(far);
        reach(narrow, peer, far);
        Buffer only = narrow.adapter.claim();
        assertThat(narrow.adapter.claim()).isNull();
        assertThat(narrow.adapter.send(peer, only, 1000, 1)).isTrue();
        assertThat(narrow.adapter.send(peer, only, 1000, 2)).isTrue();
        assertThat(narrow.adapter.send(peer, only, 1000, 3)).isFalse();
        only.close();
        assertThat(narrow.adapter.claim()).isNull();
        until(() -> narrow.adapter.freeBuffers() == 1);
        assertThat(narrow.completed).contains(1L, 2L).doesNotContain(3L);
    }

    @Test
    void anOverlongMessageIsDroppedAndItsBufferUsedAgain() throws IOException {
        Node small = open(Node.OPTIONS.withBuffers(1024, 1, 1));
        Peer peer = near.insert(small);
        run(near, token -> near.trySend(peer, pattern(1025), token));
        until(() -> small.adapter.droppedMessages() == 1);
        assertThat(small.received).isEmpty();
        reach(near, peer, small);
    }

    @Test
    void aHandlerThatThrowsLosesNoOtherMessage() {
        deliver(near, toFar, far, pattern(1));
        polled.remove(far);
        for (int i = 0; i < 5; i++) {
            start(token -> near.trySend(toFar, pattern(8), token));
        }
        int expected = far.received.size() + 5;
        far.onMessage = _ -> far.adapter.close();
        until(() -> {
            try {
                far.adapter.poll();
            } catch (IllegalStateException e) {
                assertThat(e).hasMessageContaining("cannot poll, wait or close");
            }
            return far.received.size() == expected;
        });
    }

    @Test
    void misuseThrowsBeforeItReachesLibfabric() throws IOException {
        Buffer buffer = near.adapter.claim();
        int most = near.adapter.limits().messageBytes();
        assertThatThrownBy(() -> near.adapter.send(toFar, buffer, most + 1, 1)).hasMessageContaining("1 to " + most);
        assertThatThrownBy(() -> near.adapter.send(toFar, buffer, 0, 1)).hasMessageContaining("not 0");
        assertThatThrownBy(() -> near.adapter.send(toFar, far.adapter.claim(), 1, 1))
                .hasMessageContaining("another");
        assertThatThrownBy(() -> near.adapter.send(far.insert(near), buffer, 1, 1))
                .hasMessageContaining("another");
        assertThatThrownBy(() -> near.adapter.insert(new byte[3])).isInstanceOf(FabricException.class);
        assertThatThrownBy(() -> near.adapter.insert(pattern(far.adapter.address().length)))
                .isInstanceOf(FabricException.class);
        buffer.close();
        assertThatThrownBy(buffer::close).hasMessageContaining("closed");
        assertThatThrownBy(() -> near.adapter.send(toFar, buffer, 1, 1)).hasMessageContaining("closed");
        close(near);
        assertThatThrownBy(near.adapter::poll).hasMessageContaining("closed");
    }
}
