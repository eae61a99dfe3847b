package io.rdmo.bench;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Objects;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.PointerBytesStore;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.wire.DocumentContext;

/** Chronicle Queue with its defaults and one excerpt a record, written through its fastest call. */
final class BareQueue implements AutoCloseable {

    private static final MemorySegment EVERYTHING = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    static {
        System.setProperty("chronicle.analytics.disable", "true");
        System.setProperty("chronicle.announcer.disable", "true");
        System.setProperty("chronicle.disk.monitor.disable", "true");
    }

    private final ChronicleQueue queue;
    private final ExcerptAppender appender;
    private final ExcerptTailer tailer;
    private final Payloads payloads;
    private final Arena arena = Arena.ofConfined();
    private final long pool;
    private final PointerBytesStore source = new PointerBytesStore();

    BareQueue(Path directory, Payloads payloads) {
        this.payloads = payloads;
        queue = ChronicleQueue.singleBuilder(directory).build();
        appender = queue.createAppender();
        // Makes the first file now, as opening an rdmo endpoint does.
        try (DocumentContext metadata = appender.writingDocument(true)) {
            Objects.requireNonNull(metadata.wire()).write("opened").bool(true);
        }
        tailer = queue.createTailer();
        pool = arena.allocate(payloads.pool.length)
                .copyFrom(MemorySegment.ofArray(payloads.pool))
                .address();
    }

    void write(int record) {
        source.set(pool + payloads.start(record), payloads.size);
        appender.writeBytes(source);
    }

    void writeAll(Laps laps) {
        laps.inStretches(Calls.SINGLE.recordsAtATime(payloads.size), (_, first, end) -> {
            for (int record = first; record < end; record++) {
                write(record);
            }
        });
    }

    /** Copies the next excerpt to that offset, or returns false if there is none yet. */
    boolean read(MemorySegment memory, long offset) {
        try (DocumentContext excerpt = tailer.readingDocument()) {
            if (!excerpt.isPresent()) {
                return false;
            }
            Bytes<?> bytes = Objects.requireNonNull(excerpt.wire()).bytes();
            MemorySegment.copy(EVERYTHING, bytes.addressForRead(bytes.readPosition()), memory, offset, payloads.size);
            return true;
        }
    }

    @Override
    public void close() {
        queue.close();
        arena.close();
    }
}
