package io.rdmo.internal.cli.ring;

import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingPeeker;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where {@code tail} gets a ring's records, from the oldest that is held. */
sealed interface RecordSource {
    @SuppressWarnings("ArrayRecordComponent") // They are never compared.
    record RingRecord(long position, String endpoint, byte[] payload) {}

    /** Returns null at the timeout, and throws once a dropped ring has given its last record. */
    @Nullable
    RingRecord next(Duration timeout) throws IOException;

    /** Reports that the records up to the position have been written out. */
    void written(long position);

    private static IOException dropped(RingFile ring) {
        return new IOException(ring.whyDropped());
    }

    /** Reads as one of the ring's readers, and releases the records that have been written out. */
    record Consuming(RingFile ring, RingReader reader) implements RecordSource {
        @Override
        public @Nullable RingRecord next(Duration timeout) throws IOException {
            try {
                return (timeout.isZero() ? reader.next() : reader.next(timeout))
                        ? new RingRecord(
                                reader.position(),
                                reader.endpoint(),
                                reader.payload().toArray(Layouts.I8))
                        : null;
            } catch (RejectedException gone) {
                throw dropped(ring);
            }
        }

        @Override
        public void written(long position) {
            reader.release(position);
        }
    }

    /** Reads without releasing. The ring's reader may release records, and the worker overwrite them, unseen. */
    record Watching(RingFile ring, RingPeeker peeker, TargetBackend.Naming names, Consumer<String> warn)
            implements RecordSource {
        @Override
        public @Nullable RingRecord next(Duration timeout) throws IOException {
            RingRecord seen = poll();
            if (seen != null || timeout.isZero()) {
                return seen;
            }
            long limit = Waits.nanos(timeout);
            long start = System.nanoTime();
            long left = limit;
            // The record that ends a wait may be overwritten before it is read.
            while (seen == null && left > 0 && !Thread.currentThread().isInterrupted()) {
                peeker.await(left);
                seen = poll();
                left = limit - (System.nanoTime() - start);
            }
            return seen;
        }

        private @Nullable RingRecord poll() throws IOException {
            while (true) {
                // Load the flag first, so that no record can arrive between the last poll and the drop.
                boolean isDropped = ring.isDropped();
                switch (peeker.next()) {
                    case RingPeeker.Copy(long position, long endpoint, byte[] payload) -> {
                        return new RingRecord(position, names.of(endpoint), payload);
                    }
                    case RingPeeker.Overtaken(long from, long to) ->
                        warn.accept("overtaken: the records of " + ring + " between positions " + from + " and " + to
                                + " were consumed before they could be printed");
                    case RingPeeker.Nothing _ -> {
                        if (isDropped) {
                            throw dropped(ring);
                        }
                        return null;
                    }
                }
            }
        }

        @Override
        public void written(long position) {}
    }
}
