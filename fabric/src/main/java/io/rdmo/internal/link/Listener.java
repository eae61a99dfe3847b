package io.rdmo.internal.link;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A worker's port. A thread of its own, the admission thread, takes all {@link Strangers} through the {@link
 * Handshake}, so their TLS costs at most one core and holds up no admitted client. One other thread calls {@link
 * #accept} and {@link #close}.
 */
public final class Listener implements AutoCloseable {
    private static final int BACKLOG = 4096;

    /** How often the policy is asked for. */
    private static final Duration REVIEW = Duration.ofMillis(250);

    /** How long the port is left alone when no connection can be taken. */
    private static final Duration PAUSE = Duration.ofMillis(10);

    private final ServerPort port;
    private final Selector selector;
    private final List<SelectionKey> portKeys;
    private final Supplier<AdmissionPolicy> policies;
    private final Strangers strangers;
    private final Admitted admitted = new Admitted();
    private final Thread self = Thread.ofPlatform().name("rdmo-admission").unstarted(this::run);

    // From the admission thread to accept.
    private final Queue<Wire> proved = new ConcurrentLinkedQueue<>();
    private final AtomicReference<@Nullable String> denial = new AtomicReference<>();
    private final Semaphore news = new Semaphore(0);
    private volatile @Nullable Throwable failure;

    private volatile boolean closing;

    private Listener(ServerPort port, Supplier<AdmissionPolicy> policies, Challenge.Verifier verifier)
            throws IOException {
        this.port = port;
        this.policies = policies;
        strangers = new Strangers(verifier, this::report);
        selector = Selector.open();
        port.register(selector);
        portKeys = List.copyOf(selector.keys());
    }

    /**
     * Starts to listen. Clients wait until the first {@link #accept}.
     *
     * @param policies asked four times a second, on the admission thread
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

    /**
     * Waits until something happens, {@link #wake} is called or the time is up.
     *
     * @param denials receives the reason for the first connection that was turned away since the last call, if any
     * @return the connections that have proved themselves, for the caller to close
     */
    public List<Wire> accept(Duration longest, Consumer<String> denials) throws IOException {
        if (self.getState() == Thread.State.NEW) {
            self.start();
        }
        try {
            var _ = news.tryAcquire(longest.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        news.drainPermits();
        if (failure != null) {
            throw new IOException("the port has failed", failure);
        }
        String why = denial.getAndSet(null);
        if (why != null) {
            denials.accept(why);
        }
        List<Wire> wires = new ArrayList<>();
        for (Wire wire; (wire = proved.poll()) != null; ) {
            wires.add(wire);
        }
        return wires;
    }

    private void report(String why) {
        if (denial.compareAndSet(null, why)) {
            wake();
        }
    }

    private void run() {
        try {
            while (!closing) {
                AdmissionPolicy policy = policies.get();
                admitted.review(policy);
                boolean isTaking = true;
                for (Deadline review = Deadline.after(REVIEW); !closing && !review.hasPassed(); ) {
                    isTaking = turn(policy, isTaking);
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
            wake();
        }
    }

    /** Returns whether connections can be taken. If none can, the port stays ready, and selecting it would spin. */
    private boolean turn(AdmissionPolicy policy, boolean isTaking) throws IOException {
        portKeys.forEach(key -> key.interestOps(isTaking ? SelectionKey.OP_ACCEPT : 0));
        selector.select((isTaking ? REVIEW : PAUSE).toMillis());
        long listenedAt = System.nanoTime();
        boolean someoneWaits = false;
        for (SelectionKey key : selector.selectedKeys()) {
            if (!(key.attachment() instanceof Stranger stranger)) {
                someoneWaits = true;
            } else if (strangers.hear(stranger, key, policy)) {
                admitted.add(stranger.connection);
                proved.add(new Wire(stranger.connection));
                wake();
            }
        }
        selector.selectedKeys().clear();
        strangers.dismissOverdue(listenedAt);
        return !someoneWaits || take(listenedAt);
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
        news.release();
    }

    @Override
    public void close() throws IOException {
        closing = true;
        selector.wakeup();
        boolean interrupted = false;
        while (self.isAlive()) {
            try {
                self.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        strangers.dismissAll();
        proved.forEach(Wire::close);
        try (port) {
            selector.close();
        }
    }
}
