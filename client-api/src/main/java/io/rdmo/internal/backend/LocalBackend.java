package io.rdmo.internal.backend;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.SharedDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/** A directory on this host. {@code release} ends this backend's use of the directory. */
public record LocalBackend(Directory directory, Runnable release) implements Backend {
    public LocalBackend(Directory directory) {
        this(directory, directory::close);
    }

    public LocalBackend(SharedDirectory share) {
        this(share.directory(), share::close);
    }

    @Override
    public LocalTarget target(String name) throws IOException {
        return new LocalTarget(directory.target(name));
    }

    @Override
    public Optional<TargetBackend> findTarget(String name) throws IOException {
        return directory.findTarget(name).map(LocalTarget::new);
    }

    @Override
    public List<String> targetNames() throws IOException {
        return directory.targetNames();
    }

    @Override
    public void dropTarget(String name, boolean force, Duration timeout) throws IOException, TimeoutException {
        try {
            directory.dropTarget(name, force, timeout);
        } catch (IOException | UncheckedIOException e) {
            throw LocalTarget.halfDone(
                    e,
                    "the drop of target " + name,
                    () -> !targetNames().contains(name),
                    "the list of targets shows whether it is gone");
        }
    }

    /** Payloads are copied to the queue, so nothing is ever registered. */
    @Override
    public Runnable keep(MemorySegment span) {
        return () -> {};
    }

    @Override
    public void close() {
        release.run();
    }

    @Override
    public String toString() {
        return directory.path().toString();
    }
}
