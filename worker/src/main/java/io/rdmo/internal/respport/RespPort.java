package io.rdmo.internal.respport;

import io.rdmo.Rdmo;
import io.rdmo.internal.access.AccessFiles;
import io.rdmo.internal.gateway.ExposedReads;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.AdmissionPolicy;
import io.rdmo.internal.link.ServerPort;
import io.rdmo.internal.link.SocketOwners;
import io.rdmo.internal.os.Credentials;
import io.rdmo.internal.os.Threads;
import io.rdmo.internal.resp.RespServer;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Ownership;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The socket of {@code --resp}. Its thread accepts clients, finds out whose they are, and follows the access files. */
public final class RespPort implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final int BACKLOG = 1024;
    private static final long REVIEW_MILLIS = 250;
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    @FunctionalInterface
    private interface Acceptor {
        @Nullable
        SocketChannel accept() throws IOException;
    }

    private final Path directory;
    private final AccessFiles policies;
    private final Selector selector;
    private final Closeable port;
    private final Acceptor acceptor;
    private final String address;
    private final RespServer server;
    private final Thread self = Thread.ofPlatform().name("rdmo-resp-accept").unstarted(this::run);

    /** The event loop reads this copy, since it must not wait for files. */
    private volatile AdmissionPolicy policy;

    private volatile boolean stopping;

    /** Binds the socket. Clients wait until {@link #start}. The caller must be the directory's worker. */
    public RespPort(
            Path directory,
            RespSettings settings,
            ExposedReads exposed,
            Runnable heartbeat,
            Thread.UncaughtExceptionHandler onDeath)
            throws IOException {
        this.directory = directory;
        String host = settings.address() instanceof RespAddress.Tcp(Address tcp) ? tcp.host() : "localhost";
        policies =
                new AccessFiles(settings.credentials(), settings.grantsFile(), directory, host, InstantSource.system());
        policy = policies.get();
        selector = Selector.open();
        Closeable bound = selector;
        try {
            switch (settings.address()) {
                case RespAddress.Tcp(Address wanted) -> {
                    ServerPort tcp = ServerPort.open(wanted, BACKLOG);
                    bound = tcp;
                    tcp.register(selector);
                    acceptor = tcp::accept;
                    address = tcp.address().toString();
                }
                case RespAddress.Unix(Path path) -> {
                    UnixSocket unix = new UnixSocket(path, directory, BACKLOG);
                    bound = unix;
                    unix.channel.register(selector, SelectionKey.OP_ACCEPT);
                    acceptor = unix.channel::accept;
                    address = RespAddress.UNIX_PREFIX + path;
                }
            }
            server = new RespServer(
                    Rdmo.open(directory),
                    (target, region, offset, into) -> exposed.read(
                            target,
                            region.name(),
                            region.generation(),
                            offset,
                            into,
                            settings.limits().patience()),
                    settings.limits(),
                    heartbeat,
                    onDeath);
        } catch (IOException | RuntimeException e) {
            selector.close();
            bound.close();
            throw e;
        }
        port = bound;
        self.setUncaughtExceptionHandler(onDeath);
    }

    /** {@code unix:PATH}, or {@code HOST:PORT} with the actual port. */
    public String address() {
        return address;
    }

    /** See {@link RespServer#unawaitedRuns}. */
    public long unawaitedRuns() {
        return server.unawaitedRuns();
    }

    public void start() {
        self.start();
    }

    private void run() {
        while (!stopping) {
            policy = policies.get();
            if (policy.tls() != null) {
                // The first call is slow, so the event loop must not be the one to make it.
                var _ = policy.tls().context();
            }
            try {
                SocketChannel socket = acceptor.accept();
                if (socket != null) {
                    serve(socket);
                } else {
                    selector.select(_ -> {}, REVIEW_MILLIS);
                }
            } catch (IOException outOfDescriptors) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
    }

    private void serve(SocketChannel socket) throws IOException {
        try {
            server.serve(socket, new ClientAccess(() -> policy, originOf(socket)));
        } catch (IOException | UncheckedIOException e) {
            LOG.debug("a RESP connection has ended as it began: {}", Failures.explain(e));
            socket.close();
        }
    }

    private ClientAccess.Origin originOf(SocketChannel socket) throws IOException {
        if (!(socket.getLocalAddress() instanceof InetSocketAddress own
                && socket.getRemoteAddress() instanceof InetSocketAddress peer)) {
            return ClientAccess.Origin.UNIX_SOCKET;
        }
        // A host that vanishes must not keep its place among the connections for ever.
        socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true).setOption(StandardSocketOptions.TCP_NODELAY, true);
        if (!own.getAddress().isLoopbackAddress() || !peer.getAddress().isLoopbackAddress()) {
            return ClientAccess.Origin.NETWORK;
        }
        // With a token, the socket's owner proves nothing: it may be a proxy that forwards anyone's connections.
        return !policy.hasTokens() && couldWriteDirectory(own, peer)
                ? ClientAccess.Origin.WRITER
                : ClientAccess.Origin.LOOPBACK;
    }

    /** The kernel tells only a socket's user, so membership of the group is that of the user's account. */
    private boolean couldWriteDirectory(InetSocketAddress own, InetSocketAddress peer) throws IOException {
        Ownership owners = Ownership.of(directory);
        return SocketOwners.isTrusted(
                own,
                peer,
                user -> user == owners.user() || (owners.isShared() && Credentials.hasGroup(user, owners.group())));
    }

    @Override
    public void close() {
        stopping = true;
        selector.wakeup();
        Threads.join(self);
        try (port) {
            selector.close();
        } catch (IOException e) {
            LOG.warn("cannot close the RESP port: {}", Failures.explain(e));
        }
        server.close();
    }
}
