package io.rdmo.internal.queue;

import io.rdmo.internal.os.Populator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.PointerBytesStore;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.wire.DocumentContext;
import net.openhft.chronicle.wire.Wires;

/** Chronicle's appender, told which file to write. Its one thread holds the endpoint's lock. */
final class Appender implements AutoCloseable {
    /** Room for an excerpt's header, and for the page of Chronicle's index that may follow it. */
    private static final int SLACK_BYTES = 20 << 10;

    static {
        // Chronicle reads these once, as it loads. Left alone it reports to a web service, prints and starts threads.
        Map.of(
                        "chronicle.analytics.disable", "true",
                        "chronicle.announcer.disable", "true",
                        "chronicle.disk.monitor.disable", "true",
                        "background.releaser", "false",
                        "slf4j.internal.verbosity", "ERROR")
                .forEach(System.getProperties()::putIfAbsent);
    }

    private final Path directory;
    private final SingleChronicleQueue queue;
    private final ExcerptAppender appender;
    private final PointerBytesStore source = new PointerBytesStore();
    private final Populator populator = new Populator();
    private final String writer;
    private int file;
    private long end;

    /** Call {@link #start} next. */
    Appender(Path directory, int firstFile) throws IOException {
        this.directory = directory;
        file = firstFile;
        writer = ProcessHandle.current().pid() + "@"
                + Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        // This holds Chronicle's write lock, which a dead writer may have kept, and nothing that cannot be made again.
        Files.deleteIfExists(directory.resolve(SingleChronicleQueue.QUEUE_METADATA_FILE));
        queue = SingleChronicleQueueBuilder.binary(directory)
                .rollCycle(RollCycles.FIVE_MINUTELY)
                .timeProvider(() -> QueueFiles.timeMillis(file))
                .blockSize(QueueFiles.BYTES)
                .build();
        try {
            appender = queue.createAppender();
        } catch (RuntimeException | InternalError e) {
            queue.close();
            throw e;
        }
        // The endpoint may pass from thread to thread, and makes its own check.
        appender.singleThreadedCheckDisabled(true);
        source.singleThreadedCheckDisabled(true);
    }

    /** Goes on in that file, making it if need be, and records there who writes. */
    void start(int number) throws IOException {
        file = number;
        try (DocumentContext metadata = appender.writingDocument(true)) {
            Objects.requireNonNull(metadata.wire()).write("writer").text(writer);
        }
        end = mapping().writePosition();
        populator.follow(QueueFiles.path(directory, file), mapping().addressForWrite(0), QueueFiles.BYTES, end);
    }

    int file() {
        return file;
    }

    boolean fits(int length) {
        return end + length + SLACK_BYTES <= QueueFiles.BYTES;
    }

    /** Finds the disk for an excerpt that fits. */
    void reserve(int length) throws IOException {
        populator.reach(end + length + SLACK_BYTES);
    }

    /** Writes an excerpt, which readers see whole or not at all, and returns its position. */
    long write(long address, int length) {
        source.set(address, length);
        appender.writeBytes(source);
        end = mapping().writePosition();
        return QueueFiles.position(file, end - length - Wires.SPB_HEADER_SIZE);
    }

    private Bytes<?> mapping() {
        return Objects.requireNonNull(appender.wire()).bytes();
    }

    @Override
    public void close() {
        queue.close();
    }
}
