package io.rdmo.internal.link;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * A worker's control port. One thread takes all connections through the {@link Handshake}. An unproved connection costs
 * a descriptor and a few bytes, for at most five seconds, and at most 256 such connections are kept.
 */
public final class Listener implements AutoCloseable {
    private static final int MAX_STRANGERS = 256;
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final int BACKLOG = 1024;

    /** Fewer than {@link #MAX_STRANGERS}, so that a flood cannot evict a connection before its greeting is read. */
    private static final int ACCEPTS_PER_TURN = 32;

    private static final class Stranger {
        final SocketChannel channel;
        final Handshake handshake;
        final Deadline deadline = Deadline.after(PATIENCE);
        ByteBuffer expected = ByteBuffer.allocate(Handshake.GREETING_BYTES);
        boolean greeted;

        Stranger(SocketChannel channel, Token token) {
            this.channel = channel;
            handshake = new Handshake(token);
        }
    }

    private final ServerPort port;
    private final Selector selector;
    private final Token token;
    private final Challenge.Verifier verifier;

    /** Oldest first. */
    private final SequencedSet<Stranger> strangers = new LinkedHashSet<>();

    private Listener(ServerPort port, Token token, Challenge.Verifier verifier) throws IOException {
        this.port = port;
        this.token = token;
        this.verifier = verifier;
        selector = Selector.open();
        port.register(selector);
    }

    /** Starts to listen. Throws {@link IllegalArgumentException} if an address is off loopback with no token. */
    public static Listener open(Address address, Token token, Challenge.Verifier verifier) throws IOException {
        ServerPort port = openPort(address, token);
        try {
            return new Listener(port, token, verifier);
        } catch (IOException e) {
            port.close();
            throw new IOException("cannot listen on " + address + ": " + e.getMessage(), e);
        }
    }

    /** Throws whatever {@link #open} would throw, and leaves the port free. */
    public static void check(Address address, Token token) throws IOException {
        openPort(address, token).close();
    }

    private static ServerPort openPort(Address address, Token token) throws IOException {
        List<InetSocketAddress> sockets = address.resolve();
        if (!token.isSecret()
                && !sockets.stream().allMatch(socket -> socket.getAddress().isLoopbackAddress())) {
            throw new IllegalArgumentException(
                    "listening on " + address + " needs a token file, as it is off loopback");
        }
        return ServerPort.open(address, sockets, BACKLOG);
    }

    public Address address() {
        return port.address();
    }

    /**
     * Waits until something happens, {@link #wake} is called or the time is up.
     *
     * @param denials receives the reason for each connection that is turned away for a wrong proof or version
     * @return the connections that have proved themselves, for the caller to close
     */
    public List<Wire> accept(Duration longest, Consumer<String> denials) throws IOException {
        List<Wire> proved = new ArrayList<>();
        selector.select(longest.toMillis());
        boolean someoneWaits = false;
        for (SelectionKey key : selector.selectedKeys()) {
            if (key.attachment() instanceof Stranger stranger) {
                hear(stranger, key, proved, denials);
            } else {
                someoneWaits = true;
            }
        }
        selector.selectedKeys().clear();
        if (someoneWaits) {
            admit();
        }
        while (!strangers.isEmpty() && strangers.getFirst().deadline.hasPassed()) {
            dismiss(strangers.getFirst());
        }
        return proved;
    }

    private void admit() {
        try {
            SocketChannel channel;
            for (int left = ACCEPTS_PER_TURN; left > 0 && (channel = port.accept()) != null; left--) {
                if (strangers.size() == MAX_STRANGERS) {
                    dismiss(leastPromising());
                }
                Stranger stranger = new Stranger(channel, token);
                strangers.add(stranger);
                channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
                channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, stranger);
            }
        } catch (IOException outOfDescriptors) {
            // The port stays ready, so without a pause this thread would spin.
            LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
        }
    }

    /** The stranger to evict: the oldest that has not greeted, or the oldest of all if the silent ones are all new. */
    private Stranger leastPromising() {
        return strangers.stream()
                .limit(MAX_STRANGERS - 2 * ACCEPTS_PER_TURN)
                .filter(stranger -> !stranger.greeted)
                .findFirst()
                .orElse(strangers.getFirst());
    }

    private void hear(Stranger stranger, SelectionKey key, List<Wire> proved, Consumer<String> denials) {
        try {
            if (stranger.channel.read(stranger.expected) < 0) {
                throw new EOFException();
            }
            if (!stranger.expected.hasRemaining() && step(stranger)) {
                strangers.remove(stranger);
                key.cancel();
                Wire wire = new Wire(new Connection(stranger.channel));
                wire.connection().admit(stranger.handshake.secret(), Grant.ALL);
                proved.add(wire);
            }
        } catch (IOException e) {
            if (e instanceof Denied && stranger.greeted) {
                denials.accept(stranger.channel.socket().getInetAddress().getHostAddress() + ": " + e.getMessage());
            }
            dismiss(stranger);
        }
    }

    /** Returns whether the stranger has proved itself. The answers always fit a new socket's buffer. */
    private boolean step(Stranger stranger) throws IOException {
        byte[] heard = stranger.expected.array();
        if (!stranger.greeted) {
            if (Handshake.isGreeting(heard)) {
                stranger.greeted = true;
                stranger.channel.write(ByteBuffer.wrap(stranger.handshake.greeting()));
            }
            Challenge challenge = Challenge.of(
                    verifier.directory(), (InetSocketAddress) stranger.channel.getRemoteAddress(), (InetSocketAddress)
                            stranger.channel.getLocalAddress());
            stranger.channel.write(ByteBuffer.wrap(stranger.handshake.greetedBy(heard, challenge)));
            stranger.expected = ByteBuffer.allocate(Token.PROOF_BYTES);
            return false;
        }
        boolean accepted = stranger.handshake.accepts(heard, verifier);
        stranger.channel.write(ByteBuffer.wrap(stranger.handshake.verdict(accepted)));
        if (!accepted) {
            // A missing lock is not reported as a denial: a client that has just given up or died holds no lock either.
            throw token.isSecret() ? new Denied(Handshake.OTHER_TOKEN) : new IOException("it holds no lock");
        }
        return true;
    }

    private void dismiss(Stranger stranger) {
        strangers.remove(stranger);
        try {
            stranger.channel.close();
        } catch (IOException e) {
            // Linux frees a descriptor whatever close returns.
            return;
        }
    }

    /** Ends the current or next {@link #accept}. Any thread may call it. */
    public void wake() {
        selector.wakeup();
    }

    @Override
    public void close() throws IOException {
        List.copyOf(strangers).forEach(this::dismiss);
        try (port) {
            selector.close();
        }
    }
}
