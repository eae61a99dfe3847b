package io.rdmo.internal.link;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A worker's port. One thread, the admission thread, uses it to take all {@link Strangers} through the {@link
 * Handshake}, so their TLS costs at most one core and holds up no admitted client.
 */
public final class Listener implements AutoCloseable {
    private static final int BACKLOG = 4096;

    /** How long the port is left alone when no connection can be taken. */
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final ServerPort port;
    private final Selector selector;
    private final List<SelectionKey> portKeys;
    private final Supplier<AdmissionPolicy> policies;
    private final Strangers strangers;
    private final Admitted admitted = new Admitted();
    private AdmissionPolicy policy;

    /** Whether connections can be taken. If none can, the port stays ready, and selecting it would spin. */
    private boolean isTaking = true;

    private Listener(ServerPort port, Supplier<AdmissionPolicy> policies, Challenge.Verifier verifier)
            throws IOException {
        this.port = port;
        this.policies = policies;
        policy = policies.get();
        strangers = new Strangers(verifier);
        selector = Selector.open();
        port.register(selector);
        portKeys = List.copyOf(selector.keys());
    }

    /**
     * Starts to listen. Clients get on only during {@link #accept}.
     *
     * @param policies asked now, and at each {@link #review}
     * @throws IllegalArgumentException if an address is off loopback with no token
     */
    public static Listener open(Address address, Supplier<AdmissionPolicy> policies, Challenge.Verifier verifier)
            throws IOException {
        ServerPort port = openPort(address, policies.get().hasTokens());
        try {
            return new Listener(port, policies, verifier);
        } catch (IOException e) {
            port.close();
            throw new IOException("cannot listen on " + address + ": " + e.getMessage(), e);
        }
    }

    /** Throws whatever {@link #open} would throw, and leaves the port free. */
    public static void check(Address address, boolean hasToken) throws IOException {
        openPort(address, hasToken).close();
    }

    private static ServerPort openPort(Address address, boolean hasToken) throws IOException {
        List<InetSocketAddress> sockets = address.resolve();
        if (!hasToken
                && !sockets.stream().allMatch(socket -> socket.getAddress().isLoopbackAddress())) {
            throw new IllegalArgumentException(
                    "listening on " + address + " needs a token file, as it is off loopback");
        }
        return ServerPort.open(address, sockets, BACKLOG);
    }

    public Address address() {
        return port.address();
    }

    /** Takes up the latest policy, and holds the admitted connections to it. */
    public void review() {
        policy = policies.get();
        admitted.review(policy);
    }

    /**
     * Waits until something happens, {@link #wake} is called or the time is up, and then serves the strangers once.
     *
     * @param denials receives the reason for each connection that is turned away
     * @return the connections that have proved themselves, for the caller to close
     */
    public List<Wire> accept(Duration longest, Consumer<String> denials) throws IOException {
        portKeys.forEach(key -> key.interestOps(isTaking ? SelectionKey.OP_ACCEPT : 0));
        long nanos = Math.min(longest.toNanos(), isTaking ? strangers.nanosUntilOverdue() : PAUSE_NANOS);
        selector.select(TimeUnit.NANOSECONDS.toMillis(Math.max(0, nanos)) + 1);
        long listenedAt = System.nanoTime();
        List<Wire> proved = new ArrayList<>();
        boolean someoneWaits = false;
        for (SelectionKey key : selector.selectedKeys()) {
            if (!(key.attachment() instanceof Stranger stranger)) {
                someoneWaits = true;
            } else if (strangers.hear(stranger, key, policy, denials)) {
                admitted.add(stranger.connection);
                proved.add(new Wire(stranger.connection));
            }
        }
        selector.selectedKeys().clear();
        strangers.dismissOverdue(listenedAt);
        isTaking = !someoneWaits || take(listenedAt);
        return proved;
    }

    private boolean take(long listenedAt) {
        try {
            for (int left = Strangers.ACCEPTS_PER_TURN; left > 0; left--) {
                if (!strangers.hasRoom(listenedAt)) {
                    return false;
                }
                SocketChannel channel = port.accept();
                if (channel == null) {
                    break;
                }
                strangers.add(channel, selector, listenedAt);
            }
            return true;
        } catch (IOException outOfDescriptors) {
            return false;
        }
    }

    /** Ends the current or next {@link #accept}. Any thread may call it. */
    public void wake() {
        selector.wakeup();
    }

    @Override
    public void close() throws IOException {
        strangers.dismissAll();
        try (port) {
            selector.close();
        }
    }
}
