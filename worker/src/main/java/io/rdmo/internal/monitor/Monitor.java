package io.rdmo.internal.monitor;

import io.rdmo.internal.link.Address;
import io.rdmo.internal.remote.Threads;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's HTTP port, with a thread that answers it and another that makes the page of metrics. */
public final class Monitor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");

    private final List<TargetMeter> meters = new CopyOnWriteArrayList<>();
    private final Scraper scraper;
    private final long backlogLimitBytes;
    private final ExecutorService scrapes;
    private final HttpPort port;
    private final Thread portThread;

    /** It answers from now on. {@code threads} makes an unstarted one from a name and its work. */
    public Monitor(
            HttpSettings settings,
            Directory directory,
            long backlogLimitBytes,
            Health health,
            BiFunction<String, Runnable, Thread> threads)
            throws IOException {
        this.backlogLimitBytes = backlogLimitBytes;
        scraper = new Scraper(directory);
        scrapes = Executors.newSingleThreadExecutor(work -> threads.apply("metrics", work));
        port = new HttpPort(settings.address(), health, settings.patience(), this::beginPage);
        portThread = threads.apply("http", port);
        portThread.start();
    }

    public Address address() {
        return port.address;
    }

    /** Puts a target on the page. Call it once for each. */
    public TargetMeter meter(String target) {
        TargetMeter meter = new TargetMeter(target);
        meters.add(meter);
        return meter;
    }

    /** Takes a target off the page. */
    public void forget(TargetMeter meter) {
        meters.remove(meter);
    }

    private CompletableFuture<Response> beginPage() {
        return CompletableFuture.supplyAsync(this::page, scrapes).exceptionally(failure -> {
            LOG.error("cannot gather the metrics: {}", Failures.explain(failure));
            return Response.text("500 Internal Server Error", "the metrics cannot be gathered: see the worker's log");
        });
    }

    private Response page() {
        try {
            return new Response(
                    Response.OK, MetricsPage.TYPE, MetricsPage.of(scraper.scrape(meters), backlogLimitBytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Call it before the directory is closed. */
    @Override
    public void close() {
        port.stop();
        Threads.join(portThread);
        scrapes.close();
    }
}
