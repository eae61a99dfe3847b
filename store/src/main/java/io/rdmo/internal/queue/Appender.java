package io.rdmo.internal.queue;

import static net.openhft.chronicle.wire.Wires.SPB_HEADER_SIZE;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.FileCreator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.wire.DocumentContext;

/** Drives Chronicle's appender, which creates the excerpts that others fill. One thread uses it at a time. */
final class Appender implements AutoCloseable {
    /** Wide enough that the index page at the start of a file covers every excerpt that the file can hold. */
    private static final int INDEX_SPACING = 1024;

    static {
        ChronicleSetup.run();
    }

    private final SingleChronicleQueue queue;
    private final ExcerptAppender appender;
    private final String writer;
    private int file;
    private int end;
    private int lastHeaderOffset;
    private int lastHeader;

    /** Starts a part of the queue. Call {@link #start} next. */
    Appender(Path part, int firstFile, String writer) throws IOException {
        file = firstFile;
        this.writer = writer;
        // An existing part of that name was never published to readers, so it holds no batch.
        Disk.deleteTree(part);
        // Chronicle writes its metadata through a mapping, and does not handle a full disk there.
        Disk.requireSpace(Disk.parent(part));
        FileCreator.UNFORCED.directory(part);
        // Chronicle would create this file under the umask, which may lock out other users of the directory.
        FileCreator.UNFORCED.file(part.resolve(SingleChronicleQueue.QUEUE_METADATA_FILE), new byte[0], 0);
        queue = SingleChronicleQueueBuilder.binary(part)
                .indexSpacing(INDEX_SPACING)
                .rollCycle(RollCycles.FIVE_MINUTELY)
                .timeProvider(() -> QueueLayout.timeMillis(file))
                .blockSize(QueueLayout.BYTES)
                .build();
        try {
            appender = queue.createAppender();
        } catch (RuntimeException | InternalError e) {
            queue.close();
            throw e;
        }
        // An endpoint may pass from thread to thread, and checks for concurrent use itself.
        appender.singleThreadedCheckDisabled(true);
    }

    /** Switches to that file, whose head must be blank, and records the writer's name in it. */
    void start(int number) {
        file = number;
        try (DocumentContext metadata = appender.writingDocument(true)) {
            lastHeaderOffset = (int) mapping().writePosition() - SPB_HEADER_SIZE;
            WriterRecord.write(Objects.requireNonNull(metadata.wire()), writer);
        }
        noteEnd();
    }

    /** The offset of the next excerpt. */
    int end() {
        return end;
    }

    /** Claims an excerpt that ends at that multiple of 8. Disk must be allocated around both of its ends. */
    Claim claim(int claimEnd) {
        Claim claim = append(claimEnd);
        // Chronicle finds its place from the header of its last data excerpt, which retention must not turn into a
        // hole. That last excerpt is therefore an empty claim, which lies after every batch.
        append(Claim.firstBatch(claimEnd));
        return claim;
    }

    private Claim append(int claimEnd) {
        try (DocumentContext excerpt = appender.writingDocument()) {
            Bytes<?> bytes = mapping();
            try {
                lastHeaderOffset = (int) bytes.writePosition() - SPB_HEADER_SIZE;
                if (lastHeaderOffset != end) {
                    throw new IllegalStateException("Chronicle is at offset " + lastHeaderOffset + ", not at " + end);
                }
                bytes.writeInt(~BatchLayout.CURRENT_VERSION).writeInt(BatchLayout.CURRENT_VERSION);
                // In a reused file, a reader and Chronicle would otherwise mistake stale bytes here for a header.
                bytes.zeroOut(bytes.writePosition(), Claim.firstBatch(end) + (long) CommitWord.BYTES);
                bytes.zeroOut(claimEnd, Claim.firstBatch(claimEnd) + (long) CommitWord.BYTES);
                bytes.writePosition(claimEnd);
            } catch (RuntimeException | InternalError e) {
                excerpt.rollbackOnClose();
                throw e;
            }
        }
        noteEnd();
        return new Claim(Claim.firstBatch(lastHeaderOffset), claimEnd);
    }

    private void noteEnd() {
        end = QueueFile.padded(mapping().writePosition());
        lastHeader = mapping().readInt(lastHeaderOffset);
        Faults.surface();
    }

    /** Checks Chronicle's last header and the word after that excerpt, both of which Chronicle trusts blindly. */
    boolean isEndIntact() {
        try {
            boolean isIntact = mapping().readInt(lastHeaderOffset) == lastHeader
                    && mapping().readInt(end) == 0;
            Faults.surface();
            return isIntact;
        } catch (InternalError cutShort) {
            return false;
        }
    }

    private Bytes<?> mapping() {
        return Objects.requireNonNull(appender.wire()).bytes();
    }

    @Override
    public void close() {
        queue.close();
    }
}
