package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmo.Endpoint;
import io.rdmo.internal.link.Address;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Another load, while a thread scrapes the worker's metrics: at its start, and then ten times a second. */
record Scraped(Load load, Address worker) implements Load {
    private static final long PERIOD_MILLIS = 100;

    /** Rounds are too short to compile a scrape, as a minute at their pace would. With 256 MiB this gives 512. */
    private static final long MEMORY_PER_WARM_UP_SCRAPE = 512 << 10;

    Scraped(Load load, Address worker, long memoryBytes) {
        this(load, worker);
        for (int i = 0; i < memoryBytes / MEMORY_PER_WARM_UP_SCRAPE; i++) {
            scrape(worker);
        }
    }

    private static void scrape(Address worker) {
        try (Socket socket = new Socket(worker.host(), worker.port())) {
            socket.getOutputStream().write("GET /metrics HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
            String page = new String(socket.getInputStream().readAllBytes(), US_ASCII);
            if (!page.contains("rdmo_requests_applied_total{target=\"bench\"}")) {
                throw new IOException("the scrape lacks the target: " + page);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) throws IOException {
        CountDownLatch sent = new CountDownLatch(1);
        CompletableFuture<Integer> scrapes = CompletableFuture.supplyAsync(() -> scrapeUntil(sent));
        Map<String, Double> figures;
        try {
            figures = new HashMap<>(load.send(out, payloads));
        } finally {
            sent.countDown();
        }
        figures.put("scrapes", (double) scrapes.join());
        return figures;
    }

    private int scrapeUntil(CountDownLatch sent) {
        int scrapes = 0;
        try {
            do {
                scrape(worker);
                scrapes++;
            } while (!sent.await(PERIOD_MILLIS, TimeUnit.MILLISECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return scrapes;
    }

    @Override
    public void check(Payloads payloads) {
        load.check(payloads);
    }
}
