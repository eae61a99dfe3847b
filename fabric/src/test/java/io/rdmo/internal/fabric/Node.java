package io.rdmo.internal.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** An adapter, and a record of its events. */
final class Node implements AdapterEvents {
    static final String PROVIDER = System.getProperty("rdmo.test.provider", "tcp;ofi_rxm");
    static final InetAddress ADDRESS = InetAddress.ofLiteral(System.getProperty("rdmo.test.address", "127.0.0.1"));
    static final AdapterOptions OPTIONS = AdapterOptions.at(ADDRESS).withProvider(PROVIDER, null);

    final List<byte[]> received = new ArrayList<>();
    final List<Long> completed = new ArrayList<>();
    final Map<Long, FabricException> failed = new HashMap<>();
    Consumer<byte[]> onMessage = _ -> {};
    Adapter adapter;

    static AdapterOptions withOperations(int operations) {
        return new AdapterOptions(
                PROVIDER,
                null,
                ADDRESS,
                OPTIONS.bufferBytes(),
                OPTIONS.receiveBuffers(),
                OPTIONS.transmitBuffers(),
                operations);
    }

    @Override
    public void received(MemorySegment buffer, int length) {
        received.add(buffer.asSlice(0, length).toArray(JAVA_BYTE));
        onMessage.accept(received.getLast());
    }

    @Override
    public void completed(long token) {
        assertThat(isOver(token)).as("token %d came back twice", token).isFalse();
        completed.add(token);
    }

    @Override
    public void failed(long token, FabricException cause) {
        assertThat(isOver(token)).as("token %d came back twice", token).isFalse();
        failed.put(token, cause);
    }

    boolean isOver(long token) {
        return completed.contains(token) || failed.containsKey(token);
    }

    Peer insert(Node other) throws FabricException {
        return adapter.insert(other.adapter.address());
    }

    boolean trySend(Peer peer, byte[] message, long token) throws FabricException {
        try (Buffer buffer = adapter.claim()) {
            if (buffer == null) {
                return false;
            }
            buffer.bytes().copyFrom(MemorySegment.ofArray(message));
            return adapter.send(peer, buffer, message.length, token);
        }
    }
}
