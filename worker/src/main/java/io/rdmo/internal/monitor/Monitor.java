package io.rdmo.internal.monitor;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.sun.net.httpserver.HttpServer;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.ServerPort;
import io.rdmo.internal.store.Directory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BiFunction;

/** A worker's HTTP port: one of the JDK's servers for each address, and the threads that answer their requests. */
public final class Monitor implements AutoCloseable {
    private static final int BACKLOG = 1024;

    private final List<TargetMeter> meters = new CopyOnWriteArrayList<>();
    private final List<HttpServer> servers = new ArrayList<>();
    private final RequestThreads requests;
    private final ThreadPoolExecutor pageThread;
    private final ScheduledExecutorService timer;
    private final Address address;

    /** Starts to answer requests. {@code threads} creates an unstarted thread from a name and a task. */
    public Monitor(
            HttpSettings settings,
            Directory directory,
            long backlogLimitBytes,
            Health health,
            BiFunction<String, Runnable, Thread> threads)
            throws IOException {
        requests = new RequestThreads(work -> threads.apply("http-request", work));
        pageThread = new ThreadPoolExecutor(
                1, 1, 0, NANOSECONDS, new LinkedBlockingQueue<>(), work -> threads.apply("metrics", work));
        timer = Executors.newSingleThreadScheduledExecutor(work -> threads.apply("http-timer", work));
        Scraper scraper = new Scraper(directory);
        Callable<byte[]> pages = () -> MetricsPage.of(scraper.scrape(meters), backlogLimitBytes);
        address = listen(settings.address(), new Routes(health, settings.patience(), pages, pageThread));
        Runnable tick = () -> {
            health.sample(System.nanoTime());
            requests.abortOlderThan(settings.patience());
        };
        var _ = timer.scheduleWithFixedDelay(tick, 0, Health.SAMPLE_INTERVAL.toNanos(), NANOSECONDS);
    }

    /** Listens on each address of the name that this host has. Returns the first address, with the port in use. */
    private Address listen(Address name, Routes routes) throws IOException {
        // A trial comes first, because the JDK's server leaks its socket if it cannot bind.
        List<InetAddress> hosts;
        try (ServerPort trial = ServerPort.open(name, 1)) {
            hosts = trial.hosts();
        }
        int port = name.port();
        try {
            for (InetAddress host : hosts) {
                HttpServer server = HttpServer.create(new InetSocketAddress(host, port), BACKLOG, "/", routes);
                servers.add(server);
                server.setExecutor(requests);
                server.start();
                port = server.getAddress().getPort();
            }
        } catch (IOException e) {
            close();
            throw new IOException("cannot listen on " + name + ": " + e.getMessage(), e);
        }
        return Address.of(new InetSocketAddress(hosts.getFirst(), port));
    }

    public Address address() {
        return address;
    }

    /** Adds a target to the page of metrics. Call this method once for each target. */
    public TargetMeter meter(String target) {
        TargetMeter meter = new TargetMeter(target);
        meters.add(meter);
        return meter;
    }

    /** Removes a target from the page of metrics. */
    public void forget(TargetMeter meter) {
        meters.remove(meter);
    }

    /** Closes the port and waits for a scrape in progress. Close the monitor before the directory. */
    @Override
    public void close() {
        servers.forEach(server -> server.stop(0));
        timer.close();
        requests.abortOlderThan(Duration.ZERO);
        pageThread.close();
    }
}
