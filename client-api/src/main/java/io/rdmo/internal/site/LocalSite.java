package io.rdmo.internal.site;

import io.rdmo.internal.store.Directory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/** A directory on this host. */
public record LocalSite(Directory directory) implements Site {
    @Override
    public LocalTarget target(String name) throws IOException {
        return new LocalTarget(directory.target(name));
    }

    @Override
    public Optional<TargetSite> findTarget(String name) throws IOException {
        return directory.findTarget(name).map(LocalTarget::new);
    }

    @Override
    public List<String> targetNames() throws IOException {
        return directory.targetNames();
    }

    @Override
    public void dropTarget(String name, boolean force, Duration timeout) throws IOException, TimeoutException {
        directory.dropTarget(name, force, timeout);
    }

    /** Payloads are copied to the queue, so nothing is ever registered. */
    @Override
    public Runnable keep(MemorySegment span) {
        return () -> {};
    }

    @Override
    public void close() {
        directory.close();
    }

    @Override
    public String toString() {
        return directory.path().toString();
    }
}
