package io.rdmo.internal.backend;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/** A worker's directory, on this host or another. Any thread may use it. */
public interface Backend extends AutoCloseable {
    /** Creates the target if it does not exist. */
    TargetBackend target(String name) throws IOException;

    Optional<TargetBackend> findTarget(String name) throws IOException;

    List<String> targetNames() throws IOException;

    /** A {@link TimeoutException} says that the target is dropped, and the worker has not released it yet. */
    void dropTarget(String name, boolean force, Duration timeout) throws IOException, TimeoutException;

    /** Notes that the span stays allocated until the returned action is run. */
    Runnable keep(MemorySegment span);

    @Override
    void close();
}
