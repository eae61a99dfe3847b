package io.rdmo.internal.worker;

import io.rdmo.internal.gateway.ExposedReads;
import io.rdmo.internal.gateway.ExposedRegions;
import io.rdmo.internal.gateway.Gateway;
import io.rdmo.internal.gateway.LinkWakers;
import io.rdmo.internal.monitor.Health;
import io.rdmo.internal.monitor.Heartbeat;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.monitor.Monitor;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.os.Threads;
import io.rdmo.internal.queue.FreshBatches;
import io.rdmo.internal.respport.RespPort;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Doorbells;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gone;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running worker. Its own thread finds the directory's targets, hands them to the engine threads, and ends them. */
public final class Supervisor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LISTING_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Directory directory;
    private final LockFile lock;
    private final Doorbells bells;
    private final List<EngineThread> engines = new ArrayList<>();
    private final List<Thread> engineThreads = new ArrayList<>();
    private final ThreadPoolExecutor chores = new ThreadPoolExecutor(
            1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), work -> thread("chores", work));
    private final ExecutorService sweeper = Executors.newSingleThreadExecutor(work -> thread("sweeper", work));
    private final ExecutorService journalThreads = Executors.newCachedThreadPool(work -> thread("journal", work));
    private final WorkerContext context;
    private final TargetRoster targets;
    private final CompletableFuture<Void> exit = new CompletableFuture<>();
    private final @Nullable Gateway gateway;
    private final @Nullable RespPort resp;
    private final @Nullable Monitor monitor;
    private final Health health = new Health();
    private final Heartbeat heartbeat = new Heartbeat();
    private final Heartbeat choresHeartbeat = new Heartbeat();
    private final Heartbeat respHeartbeat = new Heartbeat();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final Thread self = thread("supervisor", this::run);
    private volatile boolean stopping;
    private volatile @Nullable FailedForce unforced;
    private boolean hasRecovered;
    private long changes;
    private long listedAt;
    private long choresDone;

    private Supervisor(Directory directory, LockFile lock, Settings settings) throws IOException {
        this.directory = directory;
        this.lock = lock;
        bells = directory.bells();
        context = new WorkerContext(
                settings,
                chores,
                sweeper,
                journalThreads,
                bells.supervisor(),
                new ExposedRegions(settings.sync()),
                new LinkWakers(),
                new FreshBatches(System::nanoTime),
                new EndpointLimit());
        Settings.Port port = settings.port();
        HttpSettings http = settings.http();
        monitor = http == null ? null : new Monitor(http, directory, settings.backlogBytes(), health, this::thread);
        try {
            gateway = port == null
                    ? null
                    : new Gateway(
                            directory,
                            port.address(),
                            port.links(),
                            port.grantsFile(),
                            context.exposedRegions(),
                            context.linkWakers(),
                            context.freshBatches());
        } catch (IOException | RuntimeException e) {
            closeMonitor();
            throw e;
        }
        try {
            resp = settings.resp() == null
                    ? null
                    : new RespPort(
                            directory.path(),
                            settings.resp(),
                            new ExposedReads(directory, context.exposedRegions()),
                            respHeartbeat::beat,
                            this::died);
        } catch (IOException | RuntimeException e) {
            if (gateway != null) {
                gateway.close();
            }
            closeMonitor();
            throw e;
        }
        targets = new TargetRoster(directory, this::idlestEngine, context, monitor);
        for (int number = 0; number < settings.threads(); number++) {
            EngineThread engine =
                    new EngineThread(number, bells.engine(number), resp == null ? () -> 0 : resp::unawaitedRuns);
            engines.add(engine);
            engineThreads.add(thread("engine-" + number, engine));
        }
    }

    /** Returns once this worker has locked the directory, and is serving the targets that are in it now. */
    public static Supervisor start(Path path, Settings settings) throws IOException {
        Settings.Port port = settings.port();
        // A worker that cannot listen creates no directory. If one exists, "it has a worker" is the better error.
        if (port != null && !Directory.exists(path)) {
            Gateway.check(port.address(), port.links(), port.grantsFile());
        }
        if (settings.resp() != null) {
            settings.resp().check();
        }
        Directory directory = Directory.open(path);
        Supervisor supervisor;
        LockFile lock = null;
        try {
            lock = directory.lockAsWorker();
            supervisor = new Supervisor(directory, lock, settings);
        } catch (IOException | RuntimeException e) {
            if (lock != null) {
                lock.close();
            }
            directory.close();
            throw e;
        }
        supervisor.findTargets();
        supervisor.targets.tend(() -> {});
        supervisor.engineThreads.forEach(Thread::start);
        if (supervisor.gateway != null) {
            supervisor.gateway.start(supervisor::died);
        }
        if (supervisor.resp != null) {
            supervisor.resp.start();
        }
        supervisor.self.start();
        return supervisor;
    }

    private Thread thread(String name, Runnable work) {
        return Thread.ofPlatform()
                .name("rdmo-" + name)
                .daemon(false)
                .uncaughtExceptionHandler(this::died)
                .unstarted(work);
    }

    private void died(Thread thread, Throwable thrown) {
        LOG.error("{} died, so the worker stops", thread.getName(), thrown);
        fail(thrown, "thread " + thread.getName() + " has died");
    }

    private void fail(Throwable cause, String why) {
        failure.compareAndSet(null, cause);
        health.failed(why);
        requestStop();
    }

    public Optional<String> address() {
        return Optional.ofNullable(gateway).map(open -> open.address().toString());
    }

    public Optional<String> respAddress() {
        return Optional.ofNullable(resp).map(RespPort::address);
    }

    public Optional<String> httpAddress() {
        return Optional.ofNullable(monitor).map(open -> open.address().toString());
    }

    private void run() {
        engines.forEach(engine -> health.watch("rdmo-engine-" + engine.number, engine.heartbeat));
        health.watch(self.getName(), heartbeat);
        health.watch("rdmo-chores", choresHeartbeat);
        if (resp != null) {
            health.watch("rdmo-resp", respHeartbeat);
        }
        BooleanSupplier needed = this::isNeeded;
        try {
            while (!stopping) {
                // The interval is for a client that died between creating a target and announcing it.
                if (bells.changes() != changes
                        || targets.needsListing()
                        || System.nanoTime() - listedAt >= LISTING_NANOS) {
                    findTargets();
                }
                directory.requirePresent();
                targets.tend(this::beat);
                beat();
                reportRecovery();
                bells.supervisor().await(needed, 0, TICK_NANOS);
            }
        } catch (Gone gone) {
            LOG.error("{}, so the worker stops", gone.getMessage());
            fail(gone, Failures.explain(gone));
        } catch (RuntimeException | Error e) {
            died(self, e);
        } finally {
            try {
                shutDown();
            } finally {
                Throwable cause = failure.get();
                var _ = cause == null ? exit.complete(null) : exit.completeExceptionally(cause);
            }
        }
    }

    /** The chores' thread has no loop, so the supervisor beats its heartbeat unless one chore is taking long. */
    private void beat() {
        heartbeat.beat();
        if (monitor != null) {
            long done = chores.getCompletedTaskCount();
            if (done != choresDone || chores.getActiveCount() == 0) {
                choresHeartbeat.beat();
            }
            choresDone = done;
        }
    }

    /** A target that is created or halts later delays no other target, so the worker stays ready once it is. */
    private void reportRecovery() {
        if (hasRecovered) {
            return;
        }
        Optional<String> recovering = targets.findRecovering();
        recovering.ifPresentOrElse(health::recovering, health::recovered);
        hasRecovered = recovering.isEmpty();
    }

    private boolean isNeeded() {
        return targets.needsTending() || stopping || bells.changes() != changes;
    }

    private void findTargets() {
        changes = bells.changes();
        listedAt = System.nanoTime();
        targets.list();
    }

    private EngineThread idlestEngine() {
        return Collections.min(engines, Comparator.comparingInt(EngineThread::load));
    }

    private void shutDown() {
        if (resp != null) {
            resp.close();
        }
        engines.forEach(EngineThread::stop);
        engineThreads.forEach(Threads::join);
        if (gateway != null) {
            gateway.close();
        }
        chores.close();
        sweeper.close();
        journalThreads.close();
        unforced = targets.close().orElse(null);
        failure.compareAndSet(null, unforced);
        closeMonitor();
        lock.close();
        synchronized (this) {
            stopping = true;
            directory.close();
        }
    }

    private void closeMonitor() {
        if (monitor != null) {
            monitor.close();
        }
    }

    /** Synchronized so that the bell is not rung after {@link #shutDown} has unmapped it. */
    private synchronized void requestStop() {
        health.stopping();
        if (!stopping) {
            stopping = true;
            bells.supervisor().ring();
        }
    }

    /** Waits until the worker has stopped, and returns why it failed, if it did. */
    public Optional<Throwable> awaitStop() {
        Threads.join(self);
        return Optional.ofNullable(failure.get());
    }

    /** Completes once the worker has stopped, exceptionally if it failed. Dependent stages run on another thread. */
    public CompletableFuture<Void> onExit() {
        return exit.whenCompleteAsync((_, _) -> {});
    }

    /** Stops the worker, and returns why it failed, if it did. */
    public Optional<Throwable> stop() {
        requestStop();
        return awaitStop();
    }

    /** Stops the worker. The first call throws if a target could not be forced to disk. */
    @Override
    public void close() {
        stop();
        FailedForce failed = unforced;
        unforced = null;
        if (failed != null) {
            throw new UncheckedIOException(failed);
        }
    }
}
