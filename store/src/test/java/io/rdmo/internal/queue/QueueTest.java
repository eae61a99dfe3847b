package io.rdmo.internal.queue;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.wire.DocumentContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The worker walks Chronicle's files by itself, so these hold it to what Chronicle's own tailer reads. */
class QueueTest {
    private static final int MIB = 1 << 20;
    private static final int FILE_BYTES = 64 * MIB;
    private static final AppendOperands OPERANDS = new AppendOperands(1, 0, 2, 0, Long.MAX_VALUE);

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private final BatchWriter batch = new BatchWriter();
    private final List<Seen> written = new ArrayList<>();
    private EndpointStore store;
    private Path directory;
    private Counters counters;
    private QueueWriter writer;

    private record Seen(long sequence, int length, long checksum) {
        static Seen of(MemorySegment batch) {
            CRC32C crc = new CRC32C();
            crc.update(batch.asByteBuffer());
            return new Seen(batch.get(I64, 16), (int) batch.byteSize(), crc.getValue());
        }
    }

    @BeforeEach
    void openQueue() throws IOException {
        store = sandbox.store().target("collector").endpoint("sensor");
        sandbox.own(store.lockAsWriter(false));
        directory = store.queue();
        counters = sandbox.own(store.counters());
        openWriter();
    }

    private void openWriter() throws IOException {
        writer = sandbox.own(new QueueWriter(store, counters, Boot.process()));
    }

    private void write(int length) throws IOException {
        int place = batch.placeItem(OPERANDS, length);
        batch.bytes().asSlice(place, length).fill((byte) ~written.size());
        batch.addItem(OPERANDS, length);
        writer.reserve(batch, batch.length());
        writer.write(batch, 0, written.size());
        written.add(Seen.of(batch.bytes().asSlice(end() - padded(batch.length()), batch.length())));
        batch.clear();
    }

    private List<Seen> readByRdmo() throws IOException {
        List<Seen> seen = new ArrayList<>();
        try (QueueReader reader = new QueueReader(directory, counters, new Progress(), Runnable::run, () -> {})) {
            for (BatchCursor cursor = new BatchCursor(); reader.next(cursor); reader.release()) {
                long start = Position.offset(cursor.position());
                seen.add(Seen.of(cursor.bytes().asSlice(start, cursor.bytes().get(I32, start + 8))));
            }
            assertThat(reader.isAtEnd()).isTrue();
        }
        return seen;
    }

    private List<Seen> readByChronicle() throws IOException {
        return Disk.list(directory).stream()
                .flatMap(part -> readByChronicle(part).stream())
                .toList();
    }

    private static List<Seen> readByChronicle(Path part) {
        List<Seen> seen = new ArrayList<>();
        try (ChronicleQueue queue = ChronicleQueue.singleBuilder(part)
                        .rollCycle(RollCycles.FIVE_MINUTELY)
                        .blockSize(FILE_BYTES)
                        .readOnly(true)
                        .build();
                ExcerptTailer tailer = queue.createTailer()) {
            while (true) {
                try (DocumentContext excerpt = tailer.readingDocument()) {
                    if (!excerpt.isPresent()) {
                        return seen;
                    }
                    long start = excerpt.wire().bytes().readPosition();
                    addBatches(MemorySegment.ofArray(excerpt.wire().bytes().toByteArray()), start, seen);
                }
            }
        }
    }

    /** Reads an excerpt, which starts at that offset of its file, as the page on formats says. */
    private static void addBatches(MemorySegment excerpt, long start, List<Seen> seen) {
        assertThat(List.of(excerpt.get(I32, 0), excerpt.get(I32, 4))).containsExactly(~2, 2);
        for (long at = padded(start + 8) - start; at < excerpt.byteSize() && excerpt.get(I32, at) >>> 29 == 1; ) {
            seen.add(Seen.of(excerpt.asSlice(at, excerpt.get(I32, at + 8))));
            at += padded(seen.getLast().length());
        }
    }

    private void assertBothReadWhatWasWritten() throws IOException {
        assertThat(readByRdmo()).as("by rdmo").isEqualTo(written);
        assertThat(readByChronicle()).as("by Chronicle").isEqualTo(written);
    }

    private Path file(int number) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.toString().endsWith(".cq4"))
                    .sorted()
                    .toList()
                    .get(number - 1);
        }
    }

    private static long padded(long offset) {
        return (offset + 7) & ~7;
    }

    /** The offset just past the last batch, in its file. */
    private long end() {
        return Position.offset(counters.tail().end());
    }

    private static int readInt(Path file, long offset) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(file.toFile(), "r")) {
            stored.seek(offset);
            return Integer.reverseBytes(stored.readInt());
        }
    }

    private static void overwrite(Path file, long offset, int... words) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(file.toFile(), "rw")) {
            stored.seek(offset);
            for (int word : words) {
                stored.writeInt(Integer.reverseBytes(word));
            }
        }
    }

    @Test
    void batchesOfEveryAlignmentAreReadAcrossManyExcerpts() throws IOException {
        assertBothReadWhatWasWritten();
        for (int i = 0; i < 60_000; i++) {
            write(i % 9);
        }

        assertThat(counters.newestFile()).isEqualTo(1);
        assertBothReadWhatWasWritten();
    }

    @Tag("slow")
    @Test
    void batchesAreReadAcrossRollsAndReopening() throws IOException {
        for (int i = 0; i < 20; i++) {
            write(8 * MIB - i);
            write(i);
            if (i % 10 == 0) {
                writer.close();
                openWriter();
            }
        }

        assertThat(counters.newestFile()).isEqualTo(5);
        assertBothReadWhatWasWritten();
    }

    @Test
    void whatADeadWriterLeftHalfWrittenIsNeverRead() throws IOException {
        for (int deaths = 1; deaths <= 3; deaths++) {
            write(100);
            writer.abandon();
            // A batch's commit word is zero until all its bytes are there.
            overwrite(file(deaths), end(), 0, 0, 200, 1);
            assertBothReadWhatWasWritten();
            openWriter();
        }
        write(5);

        assertThat(writer.sequence()).isEqualTo(4);
        assertBothReadWhatWasWritten();
    }

    @Test
    void aBatchCountsEvenIfItsWriterDiedBeforeItsCounters() throws IOException {
        write(1);
        Counters.Tail before = counters.tail();
        write(2);
        long volume = writer.volume();
        writer.abandon();
        counters.setTail(before.sequence(), before.volume(), before.checkpoint(), before.end());

        openWriter();

        assertThat(List.of(writer.sequence(), writer.volume(), writer.checkpoint()))
                .containsExactly(2L, volume, 1L);
        write(3);
        assertBothReadWhatWasWritten();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 100, FILE_BYTES})
    void aFileThatADeadWriterHadNotAnnouncedIsMadeAgain(int length) throws IOException {
        write(1);
        writer.abandon();
        try (RandomAccessFile halfMade = new RandomAccessFile(
                Files.createDirectory(directory.resolve("000000002"))
                        .resolve("19700101-0010V.cq4")
                        .toFile(),
                "rw")) {
            halfMade.writeInt(-1);
            halfMade.setLength(length);
        }

        openWriter();
        write(2);

        assertThat(file(2)).hasFileName("19700101-0010V.cq4");
        assertBothReadWhatWasWritten();
    }

    @Test
    void writersThatDieWithoutWritingLeaveNoGap() throws IOException {
        for (int deaths = 0; deaths < 5; deaths++) {
            writer.abandon();
            openWriter();
            if (deaths % 3 == 1) {
                write(deaths);
            }
        }

        assertBothReadWhatWasWritten();
    }

    @Test
    void writersThatWriteNoBatchCannotOverrunAFullFile() throws IOException {
        for (int i = 0; i < 7; i++) {
            write(8 * MIB);
        }
        write((int) (FILE_BYTES - end()) - (20 << 10) - 100);
        assertThat(counters.newestFile()).isEqualTo(1);

        for (int writers = 0; writers < 2; writers++) {
            writer.close();
            openWriter();
        }

        assertThat(counters.newestFile()).isEqualTo(3);
        write(1);
        assertBothReadWhatWasWritten();
    }

    @Test
    void aMissingFileIsReportedAndNotSkipped() throws IOException {
        write(1);
        writer.abandon();
        openWriter();
        write(2);
        Path first = file(1);
        Files.delete(first);

        assertThatIOException()
                .isThrownBy(this::readByRdmo)
                .withMessage(first + " is missing; requests 1 to 2 cannot run");
    }

    @Test
    void aBatchOfANewerVersionIsRefusedByName() throws IOException {
        write(1);
        long first = end() - padded(written.getLast().length());
        boolean isPadded = readInt(file(1), first - 4) == 0;
        overwrite(file(1), first - (isPadded ? 12 : 8), ~3, 3);

        assertThatIOException()
                .isThrownBy(this::readByRdmo)
                .withMessageStartingWith(file(1).toString())
                .withMessageEndingWith("the batch has format version 3, and this rdmo reads 2");
    }
}
