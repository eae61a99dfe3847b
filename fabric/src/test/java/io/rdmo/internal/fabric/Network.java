package io.rdmo.internal.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Two nodes, and any more that a test opens, all driven by the test's thread. */
@SuppressWarnings("MustBeClosedChecker") // The arena is closed after each test.
abstract class Network {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    final Arena arena = Arena.ofShared();
    final List<Node> polled = new ArrayList<>();
    private final List<Node> opened = new ArrayList<>();
    private long lastToken = 1L << 40;
    Node near;
    Node far;
    Peer toFar;

    @BeforeEach
    void openTwo() throws IOException {
        Needs.libfabric();
        near = open(Node.OPTIONS);
        far = open(Node.OPTIONS);
        toFar = near.insert(far);
    }

    @AfterEach
    void closeAll() {
        opened.forEach(node -> node.adapter.close());
        arena.close();
    }

    Node open(AdapterOptions options) throws IOException {
        return open(options, _ -> {});
    }

    Node open(AdapterOptions options, Consumer<ProviderInfo> change) throws IOException {
        return open(options, change, new SpanCache(64, 1L << 30));
    }

    Node openKeeping(int spans, long bytes) throws IOException {
        return open(Node.OPTIONS, _ -> {}, new SpanCache(spans, bytes));
    }

    private Node open(AdapterOptions options, Consumer<ProviderInfo> change, SpanCache spans) throws IOException {
        ProviderInfo providerInfo = new Discovery(Libfabric.load()).choose(options);
        change.accept(providerInfo);
        Node node = new Node();
        node.adapter = new Adapter(providerInfo, options, spans, node);
        opened.add(node);
        polled.add(node);
        return node;
    }

    void close(Node node) {
        polled.remove(node);
        node.adapter.close();
    }

    /** Several tests watch what only tcp does, or what only its sockets can provoke. */
    static void assumeTcp() {
        assumeTrue(Node.PROVIDER.startsWith("tcp"));
    }

    static int port(Node node) {
        return Short.toUnsignedInt(ByteBuffer.wrap(node.adapter.address()).getShort(2));
    }

    /** Makes the provider bind that port, which follows the family in a socket address. */
    static Consumer<ProviderInfo> onPort(int port) {
        return providerInfo -> {
            long source = Native.getLong(providerInfo.info() + Abi.FiInfo.SRC_ADDR);
            Native.putInt(source, (Native.getInt(source) & 0xffff) | Integer.reverseBytes(port));
        };
    }

    long token() {
        return ++lastToken;
    }

    /** Polls until the condition holds. It is not tried again after that, so it may start an operation. */
    void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(1))
                .atMost(PATIENCE)
                .until(() -> {
                    for (int i = 0; i < 64; i++) {
                        if (condition.call()) {
                            return true;
                        }
                        for (Node node : polled) {
                            node.adapter.poll();
                        }
                    }
                    return false;
                });
    }

    @FunctionalInterface
    interface Operation {
        boolean start(long token) throws FabricException;
    }

    long start(Operation operation) {
        long token = token();
        until(() -> operation.start(token));
        return token;
    }

    /** Returns whether it completed. */
    boolean run(Node node, Operation operation) {
        long token = start(operation);
        until(() -> node.isOver(token));
        return node.completed.contains(token);
    }

    void deliver(Node from, Peer peer, Node to, byte[] message) {
        int before = to.received.size();
        assertThat(run(from, token -> from.trySend(peer, message, token))).isTrue();
        until(() -> to.received.size() > before);
        assertThat(to.received.getLast()).isEqualTo(message);
    }

    /** Sends until one arrives, as a caller must whose connection may be breaking. */
    void reach(Node from, Peer peer, Node to) {
        byte[] probe = ByteBuffer.allocate(Long.BYTES).putLong(token()).array();
        until(() -> {
            boolean isIdle = from.adapter.queueLevel() == 0;
            boolean arrived = to.received.stream().anyMatch(message -> Arrays.equals(message, probe));
            if (isIdle && !arrived) {
                from.trySend(peer, probe, token());
            }
            return isIdle && arrived;
        });
    }

    static byte[] pattern(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    MemorySegment filled(int length) {
        return arena.allocateFrom(JAVA_BYTE, pattern(length));
    }

    static byte[] bytes(MemorySegment memory) {
        return memory.toArray(JAVA_BYTE);
    }
}
