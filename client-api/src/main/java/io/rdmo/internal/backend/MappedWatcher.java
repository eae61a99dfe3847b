package io.rdmo.internal.backend;

import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingPeeker;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Copies the records of a ring on this host. The ring's reader may release records, and the worker overwrite them. */
public final class MappedWatcher extends ChunkCursor implements ChunkSource {
    private final RingFile file;
    private final RingPeeker peeker;

    /** @param received the position to go on from, or {@link RingFeed#FIRST} */
    public MappedWatcher(TargetBackend target, StoredRegion region, long received, Overtaken overtaken)
            throws IOException {
        super(region.name(), overtaken);
        file = RingFile.forWatching(region, target.identity());
        try {
            position = received == FIRST ? file.head() : received;
            tailAtOpen = file.tail();
            requireReached(region, received, tailAtOpen);
            peeker = new RingPeeker(file, position);
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
        released = position;
    }

    public static void requireReached(StoredRegion ring, long received, long tail) {
        if (received > tail) {
            throw new IllegalArgumentException("ring " + ring.name() + " no longer reaches position " + received
                    + ", so it was restored from a backup or lost writes: watch it again");
        }
    }

    @Override
    public @Nullable RingChunk nextChunk() throws IOException {
        // Load the flag first, so that no record can arrive between the last poll and the drop.
        boolean isDropped = file.isDropped();
        RingChunk chunk = peeker.next();
        if (chunk == null && isDropped) {
            throw new Dropped(file.whyDropped());
        }
        return chunk;
    }

    @Override
    public boolean next() throws IOException {
        return advance();
    }

    @Override
    public boolean next(long timeoutNanos) throws IOException {
        long start = System.nanoTime();
        // The record that ends a wait may be overwritten before it is read.
        while (!advance()) {
            long left = timeoutNanos - (System.nanoTime() - start);
            if (left <= 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
            peeker.await(left);
        }
        return true;
    }

    @Override
    public void release(long upTo) {
        released = Math.max(released, Math.min(upTo, position));
    }

    @Override
    public void closeAt(long seen) {
        close();
    }

    @Override
    public void close() {
        file.close();
    }
}
