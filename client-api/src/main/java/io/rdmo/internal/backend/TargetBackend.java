package io.rdmo.internal.backend;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.ReaderStatus;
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
 * One target of a {@link Backend}. Any thread may use it. A {@link TimeoutException} means that the change is stored,
 * but the worker has not confirmed it.
 */
public interface TargetBackend {
    /** Finds an endpoint's name from its id, for one thread. */
    @FunctionalInterface
    interface Naming {
        String of(long id) throws IOException;
    }

    String name();

    /** A number that distinguishes this target from every other, on any host. */
    long identity();

    StoredRegion create(String region, long size, RegionShape.Kind kind, @Nullable Path file) throws IOException;

    /** Exposes memory as a region. Takes ownership of the memory, even if the call throws. */
    StoredRegion expose(String region, RegionShape.Kind kind, ExposedBuffer memory) throws IOException;

    /** Grows a plain region, and returns it. Returns empty if there is no such region. */
    Optional<StoredRegion> grow(String region, long size) throws IOException;

    Optional<StoredRegion> find(String region) throws IOException;

    List<StoredRegion> list() throws IOException;

    /** Returns false if there is no such region. */
    boolean dropRegion(String region, Duration timeout) throws IOException, TimeoutException;

    /** Returns access to the bytes of a region on this host. Maps nothing yet. */
    RegionMemory memory(StoredRegion region);

    /** Copies a range of a region that this process cannot map. A single aligned word is read atomically. */
    void read(StoredRegion region, long offset, MemorySegment into) throws IOException;

    /**
     * Copies a row that this process cannot map, as it was between two scatters. Returns the guard's value, which is
     * odd if no whole copy was made before the timeout or an interrupt.
     */
    long readRow(StoredRegion words, long guard, StoredRegion table, long offset, MemorySegment row, long timeoutNanos)
            throws IOException;

    /** Waits until a word that this process cannot map differs from {@code seen}, and returns the word's value. */
    long awaitWord(StoredRegion region, long offset, long seen, long timeoutNanos) throws IOException;

    /** Takes the place of that named reader, or with null, of the ring's one reader. */
    RingFeed consume(StoredRegion ring, @Nullable String reader) throws IOException;

    /** Reads the ring from its oldest record, and holds up neither its readers nor its writers. */
    RingFeed watch(StoredRegion ring, RingFeed.Overtaken overtaken) throws IOException;

    /** The futex that is signalled when the worker publishes that word. The region must be on this host. */
    FutexWord signal(StoredRegion region, long offset);

    /** Returns false if the ring has that reader already. */
    boolean createReader(StoredRegion ring, String reader, boolean atTail) throws IOException;

    /** The ring's named readers, by name. */
    List<ReaderStatus> readers(StoredRegion ring) throws IOException;

    /** Returns false if the ring has no such reader. */
    boolean dropReader(StoredRegion ring, String reader) throws IOException;

    /** A hint that a ring has room again. */
    void wakeWorker();

    /** The region's name, for a message. Accepts any generation, even an unknown one. */
    String regionName(int generation);

    Naming endpointNames();

    BatchSink open(String endpoint, boolean unnamed) throws IOException;

    default BatchSink openWithMemo(String endpoint, int memoBytes) throws IOException {
        throw new IllegalStateException("a memo is kept in the worker's directory: use Rdmo.open, not Rdmo.connect");
    }

    void dropEndpoint(String endpoint, boolean force, Duration timeout) throws IOException, TimeoutException;

    /** Pauses one endpoint, or the whole target if the endpoint is null. */
    void pause(@Nullable String endpoint, Duration timeout) throws IOException, TimeoutException;

    /** Resumes one endpoint, or the whole target if the endpoint is null. Returns whether the target is paused. */
    boolean resume(@Nullable String endpoint) throws IOException;

    /** Resumes the target, and lifts its hold. If the target is still held, returns the reason. */
    Optional<String> resumeAsOperator() throws IOException;

    /** Why none of the target's requests can run now, or empty if they can. */
    Optional<String> obstacle() throws IOException;

    /** The names of the endpoints, sorted. */
    List<String> endpoints() throws IOException;

    default boolean hasEndpoint(String endpoint) throws IOException {
        return endpoints().contains(endpoint);
    }

    default boolean isCopy() throws IOException {
        throw new IllegalStateException("only the worker's directory shows a copy: use Rdmo.open, not Rdmo.connect");
    }

    TargetStatus status() throws IOException;
}
