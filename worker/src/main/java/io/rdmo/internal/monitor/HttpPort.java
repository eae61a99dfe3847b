package io.rdmo.internal.monitor;

import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.ServerPort;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Serves the three paths on one thread, which waits for no client and no disk. When too many are connected, the oldest
 * makes way, so a probe always gets in. The JDK's server holds a thread for each slow client, turns newcomers away at
 * its limit, and takes that limit from properties of the whole JVM.
 */
final class HttpPort implements Runnable {
    static final int MAX_OTHERS = 256;

    /** Each may hold a page of its own. */
    static final int MAX_SCRAPES = 16;

    /** Fewer than can be connected, so that a flood cannot push a newcomer out before its request has been read. */
    private static final int ACCEPTS_PER_TURN = 32;

    private static final int BACKLOG = 1024;
    private static final Duration TICK = Duration.ofMillis(250);

    final Address address;
    private final ServerPort port;
    private final Selector selector;
    private final Health health;
    private final Duration patience;
    private final Supplier<CompletableFuture<Response>> pages;
    private volatile boolean stopping;

    // Oldest first.
    private final SequencedSet<Exchange> others = new LinkedHashSet<>();
    private final SequencedSet<Exchange> scrapes = new LinkedHashSet<>();

    /** One page is made at a time, and answers the scrapes that came before it was begun. */
    private @Nullable CompletableFuture<Response> page;

    private List<Exchange> awaitingPage = List.of();
    private final SequencedSet<Exchange> awaitingNextPage = new LinkedHashSet<>();

    HttpPort(Address wanted, Health health, Duration patience, Supplier<CompletableFuture<Response>> pages)
            throws IOException {
        this.health = health;
        this.patience = patience;
        this.pages = pages;
        port = ServerPort.open(wanted, BACKLOG);
        try {
            address = port.address();
            selector = Selector.open();
            port.register(selector);
        } catch (IOException e) {
            port.close();
            throw e;
        }
    }

    void stop() {
        stopping = true;
        selector.wakeup();
    }

    @Override
    public void run() {
        try (port;
                selector) {
            while (!stopping) {
                turn();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            others.forEach(Exchange::close);
            scrapes.forEach(Exchange::close);
        }
    }

    private void turn() throws IOException {
        // With nobody connected there is no deadline to keep, and a newcomer wakes the selector.
        selector.select((others.isEmpty() && scrapes.isEmpty() ? Health.LOOK_INTERVAL : TICK).toMillis());
        health.look(System.nanoTime());
        boolean someoneWaits = false;
        for (SelectionKey key : selector.selectedKeys()) {
            if (key.attachment() instanceof Exchange exchange) {
                String path = exchange.isOpen() ? exchange.advance() : null;
                if (path != null) {
                    route(exchange, path);
                }
            } else {
                someoneWaits = true;
            }
        }
        selector.selectedKeys().clear();
        if (someoneWaits) {
            admit();
        }
        prune(others, MAX_OTHERS);
        prune(scrapes, MAX_SCRAPES);
        awaitingNextPage.retainAll(scrapes);
        turnPage();
    }

    private void route(Exchange exchange, String path) {
        switch (path) {
            case "/livez" -> exchange.answer(verdict("live", health.whyNotLive(patience)));
            case "/readyz" -> exchange.answer(verdict("ready", health.whyNotReady(patience)));
            case "/metrics" -> {
                others.remove(exchange);
                scrapes.add(exchange);
                awaitingNextPage.add(exchange);
            }
            default -> exchange.answer(Response.text("404 Not Found", "the paths are /metrics, /livez and /readyz"));
        }
    }

    private static Response verdict(String state, Optional<String> whyNot) {
        return whyNot.map(why -> Response.text("503 Service Unavailable", "not " + state + ": " + why))
                .orElseGet(() -> Response.text(Response.OK, state));
    }

    private void admit() {
        try {
            for (int left = ACCEPTS_PER_TURN; left > 0; left--) {
                SocketChannel channel = port.accept();
                if (channel == null) {
                    return;
                }
                try {
                    others.add(new Exchange(channel, selector));
                } catch (IOException gone) {
                    channel.close();
                }
            }
        } catch (IOException noDescriptors) {
            if (others.isEmpty()) {
                LockSupport.parkNanos(TICK.toNanos());
            } else {
                others.removeFirst().close();
            }
        }
    }

    private void prune(SequencedSet<Exchange> exchanges, int most) {
        exchanges.removeIf(exchange -> !exchange.isOpen());
        while (exchanges.size() > most
                || (!exchanges.isEmpty() && System.nanoTime() - exchanges.getFirst().openedAt >= patience.toNanos())) {
            exchanges.removeFirst().close();
        }
    }

    private void turnPage() {
        if (page != null && page.isDone()) {
            Response made = page.join();
            awaitingPage.forEach(exchange -> exchange.answer(made));
            awaitingPage = List.of();
            page = null;
        }
        if (page == null && !awaitingNextPage.isEmpty()) {
            awaitingPage = List.copyOf(awaitingNextPage);
            awaitingNextPage.clear();
            page = pages.get();
            var _ = page.whenComplete((_, _) -> selector.wakeup());
        }
    }
}
