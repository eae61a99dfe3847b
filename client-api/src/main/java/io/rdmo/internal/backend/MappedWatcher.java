package io.rdmo.internal.backend;

import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingPeeker;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Copies the records of a ring on this host. The ring's reader may release records, and the worker overwrite them. */
public final class MappedWatcher extends ChunkCursor {
    private final RingFile file;
    private final RingPeeker peeker;

    public MappedWatcher(TargetBackend target, StoredRegion region, Overtaken overtaken) throws IOException {
        super(region.name(), overtaken);
        file = RingFile.forWatching(region, target.identity());
        try {
            peeker = new RingPeeker(file);
            position = peeker.position();
            tailAtOpen = file.tail();
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
        released = position;
    }

    @Override
    protected @Nullable RingChunk nextChunk() throws IOException {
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
    public void close() {
        file.close();
    }
}
