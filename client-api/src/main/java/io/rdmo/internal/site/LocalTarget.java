package io.rdmo.internal.site;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.Signal;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.EndpointNames;
import io.rdmo.internal.store.Gone;
import io.rdmo.internal.store.Hold;
import io.rdmo.internal.store.OwnMemory;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A target in a directory on this host. */
public record LocalTarget(TargetStore store) implements TargetSite {
    /** Its paths may have come to lead to another target's files. */
    private TargetStore present() throws Gone {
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
        return present().createRegion(region, size, kind, file);
    }

    @Override
    public StoredRegion expose(String region, RegionShape.Kind kind, OwnMemory memory) {
        memory.close();
        throw new IllegalStateException("memory is offered to a worker's address: use Rdmo.connect, not Rdmo.open");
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
        return present().dropRegion(region, timeout);
    }

    @Override
    public void read(StoredRegion region, long offset, MemorySegment into) throws IOException {
        throw new IOException("region " + region.name() + " is in " + region.place()
                + ": read it there, or through the worker's address");
    }

    @Override
    public Signal signal(StoredRegion region, long offset) {
        return region.home() != null
                ? region.signalAtHome()
                : store.control().wordSignal(Control.signalOf(region.generation(), offset));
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
    public Outlet open(String endpoint, boolean unnamed) throws IOException {
        return new LocalOutlet(Writer.open(present().endpoint(endpoint), unnamed, Boot.process(), 0, false));
    }

    @Override
    public void dropEndpoint(String endpoint, boolean force, Duration timeout) throws IOException, TimeoutException {
        present().endpoint(endpoint).drop(force, timeout);
    }

    @Override
    public void pause(@Nullable String endpoint, Duration timeout) throws IOException, TimeoutException {
        if (endpoint == null) {
            present().pause(timeout);
        } else {
            present().endpoint(endpoint).pause(timeout);
        }
    }

    @Override
    public boolean resume(@Nullable String endpoint) throws IOException {
        if (endpoint == null) {
            present().resume();
        } else {
            present().endpoint(endpoint).resume();
        }
        return store.control().isPaused();
    }

    @Override
    public Optional<String> resumeAsOperator() throws IOException {
        present().resumeAsOperator();
        return store.control().hold().map(Hold::explain);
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
    public TargetStatus status() throws IOException {
        return TargetStatus.read(present());
    }
}
