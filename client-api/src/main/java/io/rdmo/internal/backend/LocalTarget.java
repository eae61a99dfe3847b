package io.rdmo.internal.backend;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointNames;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.NamedReaders;
import io.rdmo.internal.store.ReaderStatus;
import io.rdmo.internal.store.RegionMemory;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

public record LocalTarget(TargetStore store) implements TargetBackend {
    /** Returns the store, after checking that its paths do not now lead to another target's files. */
    private TargetStore present() throws Gone {
        // No thread watches for drops by other processes, so each call does.
        store.mappings().releaseDropped();
        store.requirePresent();
        return store;
    }

    @Override
    public String name() {
        return store.name();
    }

    @Override
    public long identity() {
        return store.control().identity();
    }

    @Override
    public StoredRegion create(String region, long size, RegionShape.Kind kind, @Nullable Path file)
            throws IOException {
        TargetStore target = present();
        try {
            return target.createRegion(region, size, kind, file);
        } catch (IOException | UncheckedIOException e) {
            throw halfDone(e, "region " + region, () -> find(region).isPresent(), "create it again");
        }
    }

    @Override
    public StoredRegion expose(String region, RegionShape.Kind kind, ExposedBuffer memory) {
        memory.close();
        throw new IllegalStateException("memory is exposed to a worker's address: use Rdmo.connect, not Rdmo.open");
    }

    @Override
    public Optional<StoredRegion> grow(String region, long size) throws IOException {
        TargetStore target = present();
        try {
            Optional<StoredRegion> grown = target.catalogue().grow(region, size);
            target.announce();
            return grown;
        } catch (IOException | UncheckedIOException e) {
            throw halfDone(
                    e,
                    "the new size of region " + region,
                    () -> find(region).filter(now -> now.size() == size).isPresent(),
                    "grow it again");
        }
    }

    @Override
    public Optional<StoredRegion> find(String region) throws IOException {
        return present().catalogue().find(region);
    }

    @Override
    public List<StoredRegion> list() throws IOException {
        return present().catalogue().list();
    }

    @Override
    public boolean dropRegion(String region, Duration timeout) throws IOException, TimeoutException {
        TargetStore target = present();
        try {
            return target.regionDrops().drop(region, timeout);
        } catch (IOException | UncheckedIOException e) {
            throw halfDone(
                    e,
                    "the drop of region " + region,
                    () -> find(region).isEmpty(),
                    "the list of regions shows whether it is gone");
        } finally {
            target.mappings().releaseDropped();
        }
    }

    @Override
    public RegionMemory memory(StoredRegion region) {
        return store.mappings().of(region);
    }

    @Override
    public void read(StoredRegion region, long offset, MemorySegment into) throws IOException {
        throw outOfReach(region);
    }

    @Override
    public long readRow(
            StoredRegion words, long guard, StoredRegion table, long offset, MemorySegment row, long timeoutNanos)
            throws IOException {
        throw outOfReach(words.isWithinReach() ? table : words);
    }

    @Override
    public long awaitWord(StoredRegion region, long offset, long seen, long timeoutNanos) throws IOException {
        throw outOfReach(region);
    }

    private static IOException outOfReach(StoredRegion region) {
        return new IOException("region " + region.name() + " is in " + region.place()
                + ": read it there, or through the worker's address");
    }

    @Override
    public RingFeed consume(StoredRegion ring, @Nullable String reader) throws IOException {
        return new MappedConsumer(this, ring, reader);
    }

    @Override
    public RingFeed watch(StoredRegion ring, RingFeed.Overtaken overtaken) throws IOException {
        return new MappedWatcher(this, ring, RingFeed.FIRST, overtaken);
    }

    @Override
    public FutexWord signal(StoredRegion region, long offset) {
        return region.exposedAt() != null
                ? region.exposedSignal()
                : store.control().wordSignal(Control.signalOf(region.generation(), offset));
    }

    @Override
    public boolean createReader(StoredRegion ring, String reader, boolean atTail) throws IOException {
        return NamedReaders.create(live(ring), reader, atTail);
    }

    @Override
    public List<ReaderStatus> readers(StoredRegion ring) throws IOException {
        return NamedReaders.list(live(ring));
    }

    @Override
    public boolean dropReader(StoredRegion ring, String reader) throws IOException {
        return NamedReaders.drop(live(ring), reader);
    }

    private StoredRegion live(StoredRegion ring) throws IOException {
        store().requirePresent();
        StoredRegion live = live(ring.name(), ring.generation());
        if (!live.isWithinReach()) {
            throw new IllegalArgumentException("ring " + live.name() + " is in " + live.place()
                    + ", and its readers are kept with its memory: reach them there, or through the worker's address");
        }
        return live;
    }

    /** Throws if that generation of the region has been dropped. */
    public StoredRegion live(String region, long generation) throws IOException {
        return find(region)
                .filter(found -> found.generation() == generation)
                .orElseThrow(() -> new IOException("region " + region + " has been dropped"));
    }

    @Override
    public void wakeWorker() {
        store.ringEngine();
    }

    @Override
    public String regionName(int generation) {
        return store.catalogue().nameOf(generation);
    }

    @Override
    public Naming endpointNames() {
        return new EndpointNames(store)::of;
    }

    @Override
    public BatchSink open(String endpoint, boolean unnamed) throws IOException {
        return new LocalBatchSink(LockedQueue.open(present().endpoint(endpoint), unnamed, Boot.process(), 0, false));
    }

    @Override
    public BatchSink openWithMemo(String endpoint, int memoBytes) throws IOException {
        return new LocalBatchSink(
                LockedQueue.open(present().endpoint(endpoint), false, Boot.process(), 0, false, memoBytes));
    }

    @Override
    public void dropEndpoint(String endpoint, boolean force, Duration timeout) throws IOException, TimeoutException {
        EndpointStore dropped = present().endpoint(endpoint);
        try {
            dropped.drop(force, timeout);
        } catch (IOException | UncheckedIOException e) {
            throw halfDone(e, "the drop of " + dropped, () -> holds(dropped, Counters::isDropped), "drop it again");
        }
    }

    @Override
    public void pause(@Nullable String endpoint, Duration timeout) throws IOException, TimeoutException {
        TargetStore target = present();
        try {
            if (endpoint == null) {
                target.pause(timeout);
            } else {
                target.endpoint(endpoint).pause(timeout);
            }
        } catch (IOException | UncheckedIOException e) {
            throw halfDone(e, "the pause of " + describe(endpoint), () -> isPaused(endpoint), "pause it again");
        }
    }

    @Override
    public boolean resume(@Nullable String endpoint) throws IOException {
        TargetStore target = present();
        try {
            if (endpoint == null) {
                target.resume();
            } else {
                target.endpoint(endpoint).resume();
            }
        } catch (IOException | UncheckedIOException e) {
            throw halfDone(e, "the resume of " + describe(endpoint), () -> !isPaused(endpoint), "resume it again");
        }
        return store.control().isPaused();
    }

    private String describe(@Nullable String endpoint) {
        return endpoint == null ? "target " + name() : store.endpoint(endpoint).toString();
    }

    private boolean isPaused(@Nullable String endpoint) throws IOException {
        return endpoint == null ? store.control().isPaused() : holds(store.endpoint(endpoint), Counters::isPaused);
    }

    @FunctionalInterface
    interface Check {
        boolean holds() throws IOException;
    }

    /**
     * Returns the exception for a failed change. A change is stored first and then completed, so it may take effect.
     *
     * @param thrown an {@link IOException}, or an {@link UncheckedIOException} as from the force of a mapping
     */
    static IOException halfDone(Exception thrown, String change, Check isStored, String advice) {
        IOException failure = thrown instanceof UncheckedIOException unchecked
                ? Objects.requireNonNull(unchecked.getCause())
                : (IOException) thrown;
        try {
            if (!(failure instanceof Gone) && isStored.holds()) {
                return new UnknownOutcome(
                        change + " is stored, but then failed: " + Failures.explain(failure) + "; " + advice, failure);
            }
        } catch (IOException | UncheckedIOException sameCause) {
            failure.addSuppressed(sameCause);
        }
        return failure;
    }

    private static boolean holds(EndpointStore endpoint, Predicate<Counters> state) throws IOException {
        try (Counters counters = endpoint.counters()) {
            return state.test(counters);
        }
    }

    @Override
    public Optional<String> resumeAsOperator() throws IOException {
        TargetStore target = present();
        try {
            target.resumeAsOperator();
        } catch (IOException | UncheckedIOException e) {
            throw halfDone(e, "the resume of " + describe(null), () -> !isPaused(null), "resume it again");
        }
        return store.control().hold().map(store::explain);
    }

    @Override
    public Optional<String> obstacle() throws IOException {
        return present().obstacle();
    }

    @Override
    public List<String> endpoints() throws IOException {
        return present().endpointNames();
    }

    @Override
    public boolean hasEndpoint(String endpoint) throws IOException {
        return present().endpoint(endpoint).exists();
    }

    @Override
    public boolean isCopy() throws IOException {
        return present().control().isCopy();
    }

    @Override
    public TargetStatus status() throws IOException {
        return TargetStatus.read(present());
    }
}
