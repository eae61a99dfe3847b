package io.rdmo.internal.cli.demo;

import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/**
 * A temporary directory and the processes that run in it, all gone at {@link #close}. Used by one thread. On a signal,
 * the shutdown hook only cancels that thread and waits, so no file is created during the removal.
 */
final class DemoProcesses implements AutoCloseable {
    /** The time limit for each step of each process. An emulated machine needs more than the default. */
    static final Duration PATIENCE = Duration.ofSeconds(Math.clamp(Long.getLong("rdmo.demo.seconds", 60), 1, 3600));

    private static final Duration POLL = Duration.ofMillis(1);

    /** Something to wait for. */
    interface Condition {
        boolean holds() throws IOException;
    }

    private final Map<Process, String> children = new LinkedHashMap<>();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private final Path directory;

    /** Written by the shutdown hook. */
    private volatile boolean cancelled;

    DemoProcesses(Path parent) throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(this::cancel, "rdmo-demo-cancel"));
        try {
            directory = Files.createTempDirectory(parent, "rdmo-demo-");
        } catch (IOException e) {
            closed.complete(true);
            throw new IOException("cannot create a directory for the demo: " + Failures.explain(e), e);
        }
    }

    private void cancel() {
        cancelled = true;
        closed.completeOnTimeout(false, PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
    }

    Path directory() {
        return directory;
    }

    /** Runs a class in a JVM like this one, with the directory as its first argument. */
    Process start(String name, Class<?> main, String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        System.getProperties().stringPropertyNames().stream()
                .filter(property -> property.startsWith("org.slf4j."))
                .forEach(property -> command.add("-D" + property + "=" + System.getProperty(property)));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName(), directory.toString()));
        command.addAll(List.of(arguments));
        Process child = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        children.put(child, name);
        return child;
    }

    /** Sends SIGKILL, and returns when the process is gone. */
    void kill(Process child) {
        child.destroyForcibly().onExit().join();
        children.remove(child);
    }

    /** Waits for the empty line by which a child says that it has reached its next stage. */
    void awaitLine(Process child, String what) throws IOException, TimeoutException {
        await(
                children.get(child) + " " + what,
                () -> child.getInputStream().available() > 0
                        && child.getInputStream().read() == '\n');
    }

    /** Gives up as soon as a child fails, and throws {@link CancellationException} on a signal. */
    void await(String what, Condition condition) throws IOException, TimeoutException {
        long start = System.nanoTime();
        while (!condition.holds()) {
            LockSupport.parkNanos(POLL.toNanos());
            if (cancelled) {
                throw new CancellationException();
            }
            for (Map.Entry<Process, String> child : children.entrySet()) {
                if (!child.getKey().isAlive() && child.getKey().exitValue() != 0) {
                    throw new IOException(child.getValue() + " ended with status "
                            + child.getKey().exitValue());
                }
            }
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new TimeoutException("timed out after " + PATIENCE.toSeconds() + "s waiting for " + what);
            }
        }
    }

    @Override
    public void close() throws IOException {
        try {
            List.copyOf(children.keySet()).forEach(this::kill);
            Disk.deleteTree(directory);
        } finally {
            closed.complete(true);
        }
    }
}
