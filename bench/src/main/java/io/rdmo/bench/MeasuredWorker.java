package io.rdmo.bench;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** A fresh worker in a process of its own, with its clients, and the means to see how much memory it has. */
final class MeasuredWorker implements AutoCloseable {
    private static final Duration BETWEEN_SAMPLES = Duration.ofMillis(10);

    private final Path directory;
    private final String address = WorkerProcess.freeAddress();
    private final FabricOptions options;
    private final Child worker;
    private final List<Rdmo> clients = new ArrayList<>();

    MeasuredWorker(Path parent, Route route) throws IOException {
        // A long lease, since hundreds of busy links starve each other of a few cores.
        options = route.options(parent).withTimeout(Load.PATIENCE);
        directory = Files.createTempDirectory(parent, "worker");
        worker = WorkerProcess.startWithLaunchersHeap(directory, WorkerProcess.listening(address, options));
    }

    Rdmo open() {
        clients.add(Rdmo.open(directory));
        return clients.getLast();
    }

    Rdmo connect() {
        clients.add(Rdmo.connect(address, options));
        return clients.getLast();
    }

    /** Its resident anonymous memory, which leaves out the page cache of its files. */
    double residentKib() throws IOException {
        try (Stream<String> lines =
                Files.lines(Path.of("/proc", Long.toString(worker.process().pid()), "status"))) {
            String line =
                    lines.filter(each -> each.startsWith("RssAnon")).findAny().orElseThrow();
            return Long.parseLong(line.replaceAll("\\D", ""));
        }
    }

    double liveHeapKib() throws IOException {
        return Objects.requireNonNull(
                        worker.round(WorkerProcess.AFTER_COLLECTING).get(WorkerProcess.HEAP))
                / 1024;
    }

    /** Runs the jobs all at once, and returns the most that was resident meanwhile. */
    double peakKib(List<Callable<?>> jobs) throws IOException, InterruptedException {
        double peak = 0;
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<?>> running =
                    jobs.stream().<Future<?>>map(threads::submit).toList();
            for (Future<?> job : running) {
                do {
                    Thread.sleep(BETWEEN_SAMPLES);
                    peak = Math.max(peak, residentKib());
                } while (!job.isDone());
                job.get();
            }
        } catch (ExecutionException e) {
            throw new IOException("a client has failed", e.getCause());
        }
        return peak;
    }

    @Override
    public void close() throws IOException {
        try (worker) {
            clients.forEach(Rdmo::close);
            // A clean stop would force thousands of files that are about to be deleted.
            worker.process().destroyForcibly();
        }
        Disk.deleteTree(directory);
    }
}
