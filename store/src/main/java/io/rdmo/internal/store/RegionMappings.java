package io.rdmo.internal.store;

import io.rdmo.internal.os.FileWatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An application's mappings of one target's regions: one for each region, however often it is looked up. A mapping that
 * only rdmo has used is unmapped as soon as its region's drop is noticed. Once the application asks for the segment, a
 * mapping from {@link SharedMappings} replaces the private one. A region that has grown is mapped again, and the
 * segments that the application holds stay valid at their old size. Thread-safe.
 */
public final class RegionMappings {
    private static final long NEVER = -1;
    private static final long PATH_CHECK_NANOS = 100_000;

    private final TargetStore target;
    private final Control control;
    private final Map<Integer, Mapping> mapped = new HashMap<>();

    /** The catalogue's length when every mapped region was last found to be live, and mapped whole. */
    private volatile long checkedLength = NEVER;

    private boolean isClosed;

    RegionMappings(TargetStore target, Control control) {
        this.target = target;
        this.control = control;
    }

    public RegionMemory of(StoredRegion region) {
        return new Handle(region);
    }

    /** Unmaps the regions that have been dropped. Costs a few loads unless the catalogue has changed. */
    public void releaseDropped() {
        try {
            if (!isChecked()) {
                sweep();
            }
        } catch (IOException | UncheckedIOException reportedByTheNextRead) {
            return;
        }
    }

    private boolean isChecked() {
        try {
            return control.catalogueLength() == checkedLength && !control.isDropped();
        } catch (IllegalStateException | UncheckedIOException closedOrDamaged) {
            return false;
        }
    }

    private synchronized void sweep() throws IOException {
        if (isClosed) {
            return;
        }
        long length = control.catalogueLength();
        for (Mapping mapping : List.copyOf(mapped.values())) {
            Optional<StoredRegion> now =
                    control.isDropped() ? Optional.empty() : target.catalogue().find(mapping.region.generation());
            if (now.isEmpty()) {
                release(mapping);
            } else if (now.get().size() > mapping.region.size()) {
                // The entry stays until the next access replaces it, so that a drop still releases a shared segment.
                mapping.end();
            }
        }
        checkedLength = length;
    }

    /** Releases every mapping, for a target that is gone. */
    synchronized void releaseAll() {
        List.copyOf(mapped.values()).forEach(this::release);
    }

    private void release(Mapping mapping) {
        mapped.remove(mapping.region.generation());
        mapping.end();
        if (mapping.isShared() && !mapping.region.file().equals(StoredRegion.NO_FILE)) {
            SharedMappings.dropped(mapping.region);
        }
    }

    /** Call this before the control file is unmapped. */
    synchronized void close() {
        isClosed = true;
        mapped.values().forEach(Mapping::end);
        mapped.clear();
    }

    private synchronized MemorySegment map(Handle handle, boolean shares) throws IOException {
        StoredRegion region = handle.region;
        if (isClosed) {
            // With no control file to watch, each access looks at the files instead.
            target.requirePresent();
            handle.afterClose = SharedMappings.of(region);
            return handle.afterClose;
        }
        handle.learn(requireLive(region));
        try {
            return mapLive(handle, shares);
        } catch (IOException failure) {
            // The file may be missing because the region has only just been dropped.
            requireLive(region);
            throw failure;
        }
    }

    private MemorySegment mapLive(Handle handle, boolean shares) throws IOException {
        StoredRegion region = handle.region;
        region.requireMappable();
        // The owner may have replaced the file since it was mapped.
        Object file = region.exposedAt() == null
                ? SharedMappings.fileKey(region.file())
                : region.exposedAt().memory();
        Mapping old = mapped.get(region.generation());
        Mapping mapping = old;
        if (mapping == null
                || mapping.bytes == null
                || mapping.region.size() < region.size()
                || !mapping.file.equals(file)
                || (shares && !mapping.isShared())) {
            boolean wasShared = old != null && old.file.equals(file) && old.isShared();
            mapping = new Mapping(region, file, shares || wasShared || region.exposedAt() != null);
            mapped.put(region.generation(), mapping);
            if (old != null) {
                old.end();
            }
        }
        handle.mapping = mapping;
        return Objects.requireNonNull(mapping.bytes);
    }

    /** Runs a wait on the control file, which a close cuts short. The caller must not hold this object's lock. */
    private static void unlessClosed(EndpointStore.FileWork wait) throws IOException {
        try {
            wait.run();
        } catch (IllegalStateException closed) {
            return;
        } catch (UncheckedIOException damaged) {
            throw damaged.getCause();
        }
    }

    /** Returns the region as it is now. */
    private StoredRegion requireLive(StoredRegion region) throws IOException {
        releaseDropped();
        try {
            if (control.isDropped()) {
                throw new RegionMemory.Dropped(region.name() + " of target " + target.name(), false);
            }
            target.requirePresent();
            Optional<StoredRegion> now = target.catalogue().find(region.name());
            if (now.isEmpty() || now.get().generation() != region.generation()) {
                throw new RegionMemory.Dropped(region.name(), now.isPresent());
            }
            return now.get();
        } catch (UncheckedIOException damaged) {
            throw damaged.getCause();
        }
    }

    private final class Handle implements RegionMemory {
        /** The region at the largest size that this handle has seen. */
        volatile StoredRegion region;

        volatile @Nullable Mapping mapping;

        /** The catalogue's length when the region's size was last looked up. */
        private volatile long sizedAtLength = NEVER;

        /** Keeps the region mapped from one access to the next. */
        @Nullable
        MemorySegment afterClose;

        Handle(StoredRegion region) {
            this.region = region;
        }

        @Override
        public MemorySegment borrow() throws IOException {
            return bytes(false);
        }

        @Override
        public MemorySegment share() throws IOException {
            return bytes(true);
        }

        @Override
        public long size(long wanted) {
            try {
                long length = control.catalogueLength();
                if (length != sizedAtLength) {
                    target.catalogue().find(region.generation()).ifPresent(this::learn);
                    sizedAtLength = length;
                }
            } catch (IOException | UncheckedIOException | IllegalStateException closedOrDamaged) {
                // The known size still holds, and the next access reports the cause.
            }
            return region.size();
        }

        synchronized void learn(StoredRegion now) {
            if (now.size() > region.size()) {
                region = now;
            }
        }

        @Override
        public void awaitRewritable() throws IOException {
            if (SyncPoints.mayDefer(region)) {
                unlessClosed(() -> target.syncPoints().awaitNext());
            }
        }

        private MemorySegment bytes(boolean shares) throws IOException {
            Mapping known = mapping;
            // The check comes first, since a sweep ends its mappings before it publishes the length.
            boolean isUsable =
                    known != null && (!shares || known.isShared()) && isChecked() && known.isAtItsPath(target);
            MemorySegment bytes = known != null && isUsable ? known.bytes : null;
            if (bytes != null) {
                return bytes;
            }
            unlessClosed(() -> target.syncPoints().awaitRedo(region));
            return map(this, shares);
        }
    }

    private static final class Mapping {
        final StoredRegion region;
        final Object file;
        private final @Nullable Arena arena;
        /** Null for memory that a host exposes. */
        private final @Nullable FileWatch watch;

        private volatile long pathCheckedAt = System.nanoTime();

        /** Null once the mapping has ended, so that no handle keeps a shared segment reachable. */
        volatile @Nullable MemorySegment bytes;

        @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
        Mapping(StoredRegion region, Object file, boolean isShared) throws IOException {
            this.region = region;
            this.file = file;
            watch = region.exposedAt() == null ? new FileWatch(region.file()) : null;
            // An arena whose mapping fails holds nothing, and needs no closing.
            arena = isShared ? null : Arena.ofShared();
            bytes = arena == null ? SharedMappings.of(region) : region.map(arena);
        }

        /** Nothing announces that a file or a target has been removed by hand, so ask the kernel now and then. */
        boolean isAtItsPath(TargetStore target) {
            long now = System.nanoTime();
            if (now - pathCheckedAt < PATH_CHECK_NANOS) {
                return true;
            } else if (watch == null
                    ? !target.isPresent()
                    : watch.isGone() || (region.isChosen() && !target.isPresent())) {
                return false;
            }
            pathCheckedAt = now;
            return true;
        }

        boolean isShared() {
            return arena == null;
        }

        void end() {
            bytes = null;
            if (arena != null && arena.scope().isAlive()) {
                arena.close();
            }
        }
    }
}
