package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.MappedConsumer;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.protocol.RingFrames;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a feed's records into runs of consecutive bytes. A consumer's run is a view of the ring, since nothing
 * overwrites it before its release. A watcher's run is a copy. One thread uses it.
 */
final class RingRuns {
    record Run(long start, ByteBuffer records) {}

    private record Copy(long endpoint, MemorySegment payload) {}

    private final RingFeed feed;
    private final long capacity;
    /** Whether the feed is on a record that did not follow on from the last run. */
    private boolean hasLeftOver;

    RingRuns(RingFeed feed, long capacity) {
        this.feed = feed;
        this.capacity = capacity;
    }

    /** Returns null if the ring has no more records yet. */
    @Nullable
    Run next() throws IOException {
        if (!(hasLeftOver && feed.position() > feed.released()) && !feed.next()) {
            hasLeftOver = false;
            return null;
        }
        long start = recordStart();
        long limit = Math.min(start + RingFrames.RUN_BYTES, start - start % capacity + capacity);
        MappedConsumer consumer = feed instanceof MappedConsumer mapped ? mapped : null;
        List<Copy> copies = new ArrayList<>();
        long end;
        do {
            end = feed.position();
            if (consumer == null) {
                copies.add(new Copy(feed.endpoint(), feed.payload()));
            }
            hasLeftOver = end < limit && tryNext();
        } while (hasLeftOver && recordStart() == end);
        return new Run(
                start,
                consumer == null
                        ? join(copies, (int) (end - start))
                        : consumer.bytes()
                                .asSlice(RingLayout.DATA + start % capacity, end - start)
                                .asByteBuffer());
    }

    private long recordStart() {
        return feed.position() - RingLayout.recordBytes(feed.payload().byteSize());
    }

    private boolean tryNext() {
        try {
            return feed.next();
        } catch (IOException thrownAgainByTheNextRun) {
            return false;
        }
    }

    private static ByteBuffer join(List<Copy> copies, int length) {
        ByteBuffer run = RingFrames.buffer(length);
        for (Copy copy : copies) {
            int bytes = (int) copy.payload.byteSize();
            int end = run.position() + (int) RingLayout.recordBytes(bytes);
            run.putLong(RingLayout.frame(copy.endpoint, bytes))
                    .put(copy.payload.asByteBuffer())
                    .position(end);
        }
        return run.flip();
    }
}
