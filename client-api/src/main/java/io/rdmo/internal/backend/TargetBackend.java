package io.rdmo.internal.backend;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.RegionMemory;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One target of a {@link Backend}. Any thread may use it. A {@link TimeoutException} says that the change stands, and the
 * worker has not confirmed it.
 */
public interface TargetBackend {
    /** Finds an endpoint's name from its id, for one thread. */
    @FunctionalInterface
    interface Naming {
        String of(long id) throws IOException;
    }

    String name();

    /** Tells it from every other target, anywhere. */
    long identity();

    StoredRegion create(String region, long size, RegionShape.Kind kind, @Nullable Path file) throws IOException;

    /** Offers memory as a region. It takes the memory over, even if it throws. */
    StoredRegion expose(String region, RegionShape.Kind kind, ExposedBuffer memory) throws IOException;

    Optional<StoredRegion> find(String region) throws IOException;

    List<StoredRegion> list() throws IOException;

    /** Returns false if there is none. */
    boolean dropRegion(String region, Duration timeout) throws IOException, TimeoutException;

    /** How to reach the bytes of a region on this host. Asking maps nothing yet. */
    RegionMemory memory(StoredRegion region);

    /** Copies a range that lies in a region whose memory is not within reach. One aligned word is read whole. */
    void read(StoredRegion region, long offset, MemorySegment into) throws IOException;

    /** The signal that is rung when the worker has published that word, of a region within reach. */
    FutexWord signal(StoredRegion region, long offset);

    /** A hint that a ring has room again. */
    void wakeWorker();

    /** A name for a message, for any generation at all. */
    String regionName(int generation);

    Naming endpointNames();

    BatchSink open(String endpoint, boolean unnamed) throws IOException;

    void dropEndpoint(String endpoint, boolean force, Duration timeout) throws IOException, TimeoutException;

    /** Pauses one endpoint, or with null the target. */
    void pause(@Nullable String endpoint, Duration timeout) throws IOException, TimeoutException;

    /** Likewise. Returns whether the target is still paused. */
    boolean resume(@Nullable String endpoint) throws IOException;

    /** Resumes the target, and lifts its hold. Returns why it is still held, if it is. */
    Optional<String> resumeAsOperator() throws IOException;

    /** Why none of its requests can run now, if that is so. */
    Optional<String> obstacle() throws IOException;

    /** The names of the endpoints, sorted. */
    List<String> endpoints() throws IOException;

    TargetStatus status() throws IOException;
}
