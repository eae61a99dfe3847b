package io.rdmo.internal.worker;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one target served. When it fails, says why where clients can read it, and starts again from its journal. */
final class TargetKeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger("rdmo");
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Directory directory;
    private final String name;
    private final Supplier<EngineThread> threads;
    private final Executor chores;
    private @Nullable TargetStore target;
    private @Nullable Shift shift;
    private @Nullable String problem;
    private long lastAttempt = System.nanoTime() - RETRY_NANOS;

    TargetKeeper(Directory directory, String name, Supplier<EngineThread> threads, Executor chores) {
        this.directory = directory;
        this.name = name;
        this.threads = threads;
        this.chores = chores;
    }

    boolean needsTending() {
        return shift != null && shift.needsTending();
    }

    void tend() {
        Shift current = shift;
        if (current == null) {
            confirmWhileHalted();
            if (System.nanoTime() - lastAttempt >= RETRY_NANOS) {
                begin();
            }
            return;
        }
        current.tend();
        Throwable ending = current.ending();
        if (ending != null) {
            close();
            halt(ending);
        } else if (problem != null && target != null && current.isSettled() && hasLasted()) {
            LOG.info("target {} goes on", name);
            problem = null;
            target.control().problem().clear();
        }
    }

    /** A fault that comes back with the first request must not look mended in between. */
    private boolean hasLasted() {
        return System.nanoTime() - lastAttempt >= RETRY_NANOS / 2;
    }

    private void begin() {
        lastAttempt = System.nanoTime();
        try {
            target = directory.target(name);
            if (problem == null) {
                target.control().problem().clear();
            }
            shift = new Shift(target, threads.get(), chores, directory.bells().supervisor());
        } catch (IOException | RuntimeException | InternalError e) {
            halt(e);
        }
    }

    private void halt(Throwable failure) {
        Throwable cause = failure;
        while ((cause instanceof CompletionException || cause instanceof UncheckedIOException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        String why = cause instanceof InternalError
                ? "a mapped file has been cut short, or its disk is full"
                : Disk.explain(cause);
        if (!why.equals(problem)) {
            LOG.error("target {} is halted: {}", name, why);
            LOG.debug("the failure of target {}", name, failure);
        }
        problem = why;
        if (target != null) {
            target.control().problem().set(why);
        }
    }

    /** A halted target writes nothing, and surveys before it does, so it obeys every change unless a group is open. */
    private void confirmWhileHalted() {
        if (target != null && !target.control().isGroupOpen()) {
            target.control().confirm(target.control().changes());
        }
    }

    @Override
    public void close() {
        if (shift != null) {
            shift.close();
            shift = null;
        }
    }
}
