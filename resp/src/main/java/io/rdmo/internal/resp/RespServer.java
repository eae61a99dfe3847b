package io.rdmo.internal.resp;

import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.rdmo.Rdmo;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Serves the connections that the worker has accepted, all on one event loop. Thread-safe, but for its fields. */
public final class RespServer implements AutoCloseable {
    private static final long REVIEW_MILLIS = 250;
    private static final int LARGEST_READ_BYTES = 64 << 10;

    final Limits limits;
    final Store store;
    final OutputMemory output = new OutputMemory();

    /** A connection has at most one task that waits, so the limit on connections bounds these threads. */
    final ExecutorService waiters;

    /** Strangers' TLS handshakes cost at most one core, and hold up no admitted client. */
    final ExecutorService handshakes;

    // Only the event loop uses these.
    final InputMemory.Total input = new InputMemory.Total();
    final byte[] scratch = new byte[LARGEST_READ_BYTES];

    /** The time of the last review, which is close enough for limits of seconds. */
    long now = System.nanoTime();

    private final Set<Connection> strangers = new LinkedHashSet<>();
    private final Set<Connection> admitted = new HashSet<>();
    private long lastId;
    private boolean isClosed;

    private final AtomicLong unawaitedRuns = new AtomicLong();
    private final EventLoop loop;
    private final ScheduledExecutorService sweeper;

    /**
     * @param rdmo the directory, which the server closes
     * @param heartbeat what the event loop calls four times a second, unless it is stuck
     */
    public RespServer(
            Rdmo rdmo,
            ExposedMemory exposed,
            Limits limits,
            Runnable heartbeat,
            Thread.UncaughtExceptionHandler onDeath) {
        this.limits = limits;
        store = new Store(rdmo, exposed, limits);
        loop = new SingleThreadIoEventLoop(
                null, threads("", onDeath), NioIoHandler.newFactory(SelectorProvider.provider(), BriefSpin::new));
        waiters = Executors.newCachedThreadPool(threads("-waiter", onDeath));
        handshakes = Executors.newSingleThreadExecutor(threads("-tls", onDeath));
        sweeper = Executors.newSingleThreadScheduledExecutor(threads("-sweeper", onDeath));
        long sweepMillis = Math.max(1, limits.idle().toMillis() / 12);
        var _ = sweeper.scheduleWithFixedDelay(store::sweep, sweepMillis, sweepMillis, TimeUnit.MILLISECONDS);
        var _ = loop.scheduleWithFixedDelay(
                () -> review(heartbeat), REVIEW_MILLIS, REVIEW_MILLIS, TimeUnit.MILLISECONDS);
    }

    private static ThreadFactory threads(String job, Thread.UncaughtExceptionHandler onDeath) {
        // Netty's buffers are pooled fastest on its own kind of thread.
        return work -> {
            Thread thread = new FastThreadLocalThread(work, "rdmo-resp" + job);
            thread.setUncaughtExceptionHandler(onDeath);
            return thread;
        };
    }

    /** Takes over an accepted TCP or Unix socket. */
    public void serve(SocketChannel socket, Access access) throws IOException {
        Channel channel = socket.getLocalAddress() instanceof UnixDomainSocketAddress
                ? new NioDomainSocketChannel(socket)
                : new NioSocketChannel(socket);
        // Netty honours this for TCP only.
        channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        // One read for each turn, so that a client who streams holds up no other.
        channel.config()
                .setRecvByteBufAllocator(
                        new AdaptiveRecvByteBufAllocator(2048, 16 << 10, LARGEST_READ_BYTES).maxMessagesPerRead(1));
        loop.execute(() -> add(channel, access));
    }

    private void add(Channel channel, Access access) {
        Connection connection = new Connection(this, channel, access, ++lastId);
        var _ = loop.register(channel);
        strangers.add(connection);
        if (isClosed) {
            connection.close();
        } else if (access.whyNotAdmitted() == null && !access.needsTls() && !admit(connection)) {
            connection.dismiss(Session.tooManyConnections(limits));
        }
        if (strangers.size() > Limits.STRANGERS) {
            Connection oldest = strangers.iterator().next();
            strangers.remove(oldest);
            oldest.close();
        }
    }

    /** Counts the connection among the admitted, or returns false if there is no room. */
    boolean admit(Connection connection) {
        if (admitted.size() < limits.connections() && strangers.remove(connection)) {
            admitted.add(connection);
        }
        return admitted.contains(connection);
    }

    void forget(Connection connection) {
        strangers.remove(connection);
        admitted.remove(connection);
    }

    void countUnawaitedRun() {
        unawaitedRuns.setOpaque(unawaitedRuns.getPlain() + 1);
    }

    /** A count that rises while clients send writes that wait for no flush and no result. */
    public long unawaitedRuns() {
        return unawaitedRuns.getOpaque();
    }

    private List<Connection> connections() {
        return Stream.concat(strangers.stream(), admitted.stream()).toList();
    }

    private void review(Runnable heartbeat) {
        heartbeat.run();
        now = System.nanoTime();
        connections().forEach(connection -> connection.review(now));
    }

    /** Closes every connection, endpoint and reader. What was enqueued stays enqueued. */
    @Override
    public void close() {
        loop.submit(() -> {
                    isClosed = true;
                    connections().forEach(Connection::close);
                })
                .awaitUninterruptibly();
        waiters.close();
        handshakes.close();
        sweeper.close();
        loop.shutdownGracefully(0, limits.patience().toMillis(), TimeUnit.MILLISECONDS)
                .awaitUninterruptibly();
        store.close();
    }
}
