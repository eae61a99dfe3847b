package io.rdmo.bench;

import io.rdmo.internal.fabric.Access;
import io.rdmo.internal.fabric.Adapter;
import io.rdmo.internal.fabric.AdapterEvents;
import io.rdmo.internal.fabric.AdapterOptions;
import io.rdmo.internal.fabric.Buffer;
import io.rdmo.internal.fabric.FabricException;
import io.rdmo.internal.fabric.Peer;
import io.rdmo.internal.fabric.Registration;
import io.rdmo.internal.link.Message;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One of two processes that use libfabric with nothing on top, and poll it without rest. They meet through files. */
final class BareFabric implements AdapterEvents, AutoCloseable {
    final Adapter adapter;
    final Registration memory;
    final MemorySegment last;
    long received;
    private final Path directory;
    private @Nullable FabricException failure;

    BareFabric(Path directory, String name, MemorySegment own) throws IOException {
        this.directory = directory;
        adapter = Adapter.open(AdapterOptions.at(InetAddress.ofLiteral(Programs.LOOPBACK)), this);
        memory = adapter.register(own, Access.REMOTE_READ_WRITE);
        last = Arena.ofAuto().allocate(adapter.limits().messageBytes());
        Files.write(
                directory.resolve(name),
                new Message()
                        .put(adapter.address())
                        .put(memory.remoteAddress())
                        .put(memory.key())
                        .toArray());
    }

    /** The address, remote address and key of the other. */
    Message card(String name) throws IOException {
        byte[] card = Files.readAllBytes(directory.resolve(name));
        return Message.of(MemorySegment.ofArray(card), 0, card.length);
    }

    void poll() throws FabricException {
        adapter.poll();
        if (failure != null) {
            throw failure;
        }
    }

    void send(Peer peer, MemorySegment bytes, long start, int length) throws FabricException {
        try (Buffer buffer = Objects.requireNonNull(adapter.claim())) {
            MemorySegment.copy(bytes, start, buffer.bytes(), 0, length);
            while (!adapter.send(peer, buffer, length, 0)) {
                poll();
            }
        }
    }

    void awaitMessage() throws FabricException {
        for (long before = received; received == before; ) {
            poll();
        }
    }

    void drain() throws FabricException {
        while (adapter.queueLevel() > 0) {
            poll();
        }
    }

    @Override
    public void received(MemorySegment buffer, int length) {
        MemorySegment.copy(buffer, 0, last, 0, length);
        received++;
    }

    @Override
    public void completed(long token) {}

    @Override
    public void failed(long token, FabricException cause) {
        failure = cause;
    }

    @Override
    public void close() {
        adapter.close();
    }
}
