package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.store.RingChunk;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingPeeker;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Reads a ring in the worker's own files for a remote watcher. */
final class WatchedChunks extends CopiedChunks {
    private final RingFile file;
    private final long start;
    private final long tailAtOpen;
    private RingPeeker peeker;

    /** @param received the position to go on from, or {@link RingFeed#FIRST} */
    WatchedChunks(StoredRegion ring, long target, long received) throws IOException {
        file = RingFile.forWatching(ring, target);
        try {
            start = received == RingFeed.FIRST ? file.head() : received;
            tailAtOpen = file.tail();
            requireReached(ring.name(), received, tailAtOpen);
            peeker = new RingPeeker(file, start);
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    @Override
    public @Nullable RingChunk nextChunk() throws IOException {
        // Load the flag first, so that no record can arrive between the last poll and the drop.
        boolean isDropped = file.isDropped();
        while (true) {
            long position = peeker.position();
            RingChunk found = peeker.locate();
            if (found == null && isDropped) {
                throw new RingFeed.Dropped(file.whyDropped());
            }
            if (!(found instanceof RingChunk.Run(long first, MemorySegment records))) {
                return found;
            }
            RingChunk run = beginRun(first, first + records.byteSize());
            if (run != null) {
                return run;
            }
            // The next look finds the gap.
            peeker = new RingPeeker(file, position);
        }
    }

    @Override
    @Nullable
    MemorySegment copyRecords(long position, long length) {
        return peeker.copy(position, length);
    }

    @Override
    public long tailAtOpen() {
        return tailAtOpen;
    }

    @Override
    public long released() {
        return start;
    }

    @Override
    public void release(long position) {}

    @Override
    public void closeAt(long seen) {
        file.close();
    }
}
