package io.rdmo.internal.cli.history;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.history.LiveBytes;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a history command gets at live memory: a region's file if this host has it, or else through the worker. */
final class LiveMemory implements AutoCloseable {
    private final TargetStore target;
    private final Route.@Nullable Remote worker;
    private @Nullable Backend backend;

    LiveMemory(TargetStore target, Route.@Nullable Remote worker) {
        this.target = target;
        this.worker = worker;
    }

    /** Waits for any redo of the region. Returns empty if the region is on another host and no worker was named. */
    Optional<LiveBytes> open(StoredRegion region) throws IOException {
        target.syncPoints().awaitRedo(region);
        return openAsItIs(region);
    }

    /** Like {@link #open}, but does not wait for a redo: the caller must allow for writes that are not yet redone. */
    Optional<LiveBytes> openAsItIs(StoredRegion region) throws IOException {
        if (region.isWithinReach() && !region.file().equals(StoredRegion.NO_FILE)) {
            try {
                return Optional.of(LiveBytes.of(region.file()));
            } catch (NoSuchFileException e) {
                throw new Damage(region.file() + ", the file of region " + region.name() + ", is missing");
            }
        } else if (worker == null) {
            return Optional.empty();
        }
        backend = backend != null ? backend : worker.backend();
        TargetBackend far = backend.findTarget(target.name())
                .filter(found -> found.identity() == target.control().identity())
                .orElseThrow(() -> new IllegalArgumentException(
                        worker + " does not serve this directory's target " + target.name()));
        return Optional.of((offset, into) -> far.read(region, offset, into));
    }

    static String whyNot(StoredRegion region) {
        return "it is in " + region.place() + ", which takes --worker HOST:PORT to reach";
    }

    @Override
    public void close() throws IOException {
        if (backend != null) {
            backend.close();
        }
    }
}
