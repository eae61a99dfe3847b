package io.rdmo.internal.queue;

import static io.rdmo.internal.memory.Layouts.I32;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.os.Populator;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Maker;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Objects;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.bytes.PointerBytesStore;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.wire.DocumentContext;
import org.jspecify.annotations.Nullable;

/** Chronicle's appender, told which file to write. Its one thread holds the endpoint's lock. */
final class Appender implements AutoCloseable {
    /** Room for an excerpt's header and padding, and for the end mark that may follow it. */
    private static final int SLACK_BYTES = 64;

    /** So wide that the page of index at the start of a file covers every excerpt that the file can hold. */
    private static final int INDEX_SPACING = 1024;

    private static final byte[] BLANK_HEAD = new byte[QueueFiles.HEAD_BYTES];

    static {
        ChronicleSetup.run();
    }

    private final Path part;
    private final SingleChronicleQueue queue;
    private final ExcerptAppender appender;
    private final PointerBytesStore source = new PointerBytesStore();
    private final Populator populator = new Populator();
    private final String writer;
    private @Nullable FileWatch watch;
    private int file;
    private long end;
    private MemorySegment bytes = MemorySegment.NULL;
    private long lastHeaderOffset;
    private int lastHeader;

    /** Starts a part of the queue. Call {@link #start} next. */
    Appender(Path directory, int firstFile, String writer) throws IOException {
        part = QueueFiles.part(directory, firstFile);
        file = firstFile;
        this.writer = writer;
        // No reader has been told of it, so it holds no batch.
        Disk.deleteTree(part);
        // Chronicle writes its metadata through a mapping, where a full disk is not an exception that it expects.
        Disk.requireSpace(directory);
        Maker.UNFORCED.directory(part);
        // Chronicle would make it by the umask, which may close it to the others who share the directory.
        Maker.UNFORCED.file(part.resolve(SingleChronicleQueue.QUEUE_METADATA_FILE), new byte[0], 0);
        queue = SingleChronicleQueueBuilder.binary(part)
                .indexSpacing(INDEX_SPACING)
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

    /** Goes on in that file, which it makes, and records there who writes. */
    void start(int number) throws IOException {
        Path path = QueueFiles.inPart(part, number);
        Maker.UNFORCED.file(path, BLANK_HEAD, QueueFiles.HEAD_BYTES);
        file = number;
        watch = new FileWatch(path);
        try (DocumentContext metadata = appender.writingDocument(true)) {
            WriterRecord.write(Objects.requireNonNull(metadata.wire()), writer);
        }
        end = mapping().writePosition();
        bytes = MemorySegment.ofAddress(mapping().addressForWrite(0)).reinterpret(QueueFiles.BYTES);
        noteHeader(0);
        populator.follow(path, mapping().addressForWrite(0), QueueFiles.BYTES, end);
    }

    int file() {
        return file;
    }

    /** Whether its file has been removed, moved or replaced. It costs a system call. */
    boolean isFileGone() {
        return Objects.requireNonNull(watch).isGone();
    }

    boolean fits(int length) {
        return end + length + SLACK_BYTES <= QueueFiles.BYTES;
    }

    /** Finds the disk for an excerpt that fits. */
    void reserve(int length) throws IOException {
        populator.reach(end + length + SLACK_BYTES);
    }

    /** Writes an excerpt, which readers see whole or not at all, and returns the position after it. */
    long write(long address, int length) {
        source.set(address, length);
        appender.writeBytes(source);
        Faults.surface();
        end = mapping().writePosition();
        noteHeader((long) QueueFile.padded(end) - QueueFile.padded(length) - Integer.BYTES);
        return Position.of(file, QueueFile.padded(end));
    }

    private void noteHeader(long offset) {
        lastHeaderOffset = offset;
        lastHeader = bytes.get(I32, offset);
    }

    /** Chronicle finds its place from the last header and the word after that excerpt, and would follow any damage. */
    boolean isEndIntact() {
        try {
            if (bytes.get(I32, lastHeaderOffset) == lastHeader && bytes.get(I32, QueueFile.padded(end)) == 0) {
                return true;
            }
            Faults.surface();
            return false;
        } catch (InternalError cutShort) {
            return false;
        }
    }

    private Bytes<?> mapping() {
        return Objects.requireNonNull(appender.wire()).bytes();
    }

    /** Gives back the disk that was found for excerpts that will not come. */
    void stop() {
        populator.stop(end + SLACK_BYTES);
    }

    @Override
    public void close() {
        queue.close();
    }
}
