package io.rdmo.internal.gateway;

import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.function.LongPredicate;

/** A region's live bytes, as the worker reads them for a client. Only the thread that opened a source uses it. */
interface RegionSource extends AutoCloseable {
    /** Opens the region, after checking that it holds the range. */
    static RegionSource open(
            LocalTarget target,
            StoredRegion region,
            long offset,
            long length,
            ExposedRegions exposed,
            Duration patience)
            throws IOException {
        if (length < 0 || !region.shape().contains(offset, length)) {
            throw new IllegalArgumentException(length + " bytes at offset " + offset + " lie outside " + region.name());
        }
        return region.exposedAt() == null
                ? new FileSource(target, region)
                : new ExposedSource(exposed.memoryLink(target.name(), region), patience);
    }

    /** Copies a range, before any later load. The segment is native, or an array of bytes. */
    void read(long offset, MemorySegment into) throws IOException;

    /** Loads an aligned word atomically, before any later read. */
    long load(long offset) throws IOException;

    /** Sleeps until the word passes the test, or until the deadline or an interrupt. Returns the word's last value. */
    long await(long offset, LongPredicate test, Deadline deadline) throws IOException;

    @Override
    void close() throws IOException;
}
