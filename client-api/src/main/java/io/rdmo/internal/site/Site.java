package io.rdmo.internal.site;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;

/** A worker's directory, on this host or another. Any thread may use it. */
public interface Site extends AutoCloseable {
    /** Makes it if need be. */
    TargetSite target(String name) throws IOException;

    Optional<TargetSite> findTarget(String name) throws IOException;

    List<String> targetNames() throws IOException;

    /** Notes that a span stays allocated until the result is run. */
    Runnable keep(MemorySegment span);

    @Override
    void close();
}
