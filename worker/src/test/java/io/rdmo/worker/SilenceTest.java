package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.internal.store.Counters;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Records are sent and then nothing more, not even a flush. None may be left waiting for company. */
class SilenceTest extends Fixture {
    private long sent;

    @BeforeEach
    void startWorker() {
        sandbox.startWorker();
    }

    private void send(Requests requests, int count, int length) {
        MemorySegment record = MemorySegment.ofArray(new byte[length]);
        for (int i = 0; i < count; i++, sent += length) {
            record.set(I64, 0, ~sent);
            requests.append(tail, record);
        }
    }

    private void sendBatch(int count, int length) {
        try (Batch batch = out.batch()) {
            send(batch, count, length);
            batch.commit();
        }
    }

    private void awaitAll(long from, int length) {
        eventually().untilAsserted(() -> assertThat(tail.value()).isEqualTo(sent));
        assertThat(LongStream.iterate(from, at -> at < sent, at -> at + length)
                        .filter(at -> log.bytes().get(I64, at) != ~at)
                        .findFirst())
                .as("the offset of a wrong record")
                .isEmpty();
    }

    @Tag("slow")
    @ParameterizedTest(name = "{2}")
    @CsvSource({
        "65535, 8, the longest run",
        "256, 1024, an endpoint's turn",
        "1024, 1024, the bytes of a group",
        "4096, 8, the runs of a group",
        "7, 1048576, the payload of a batch"
    })
    void aroundEverySizeAllRecordsAppear(int size, int length, String limit) {
        for (int count : new int[] {1, size - 1, size, size + 1}) {
            long from = sent;
            sendBatch(count, length);
            awaitAll(from, length);

            // Paused, the worker meets the lone appends all at once.
            from = sent;
            target.pause(PATIENCE);
            send(out, count, length);
            target.resume();
            awaitAll(from, length);
        }
    }

    @Tag("slow")
    @Test
    void eachRecordAroundTheEndOfAQueueFileAppears() throws IOException {
        Counters counters = sandbox.own(
                sandbox.store().target("collector").endpoint("sensor").counters());
        send(out, 1000, 64 << 10);
        awaitAll(0, 64 << 10);
        assertThat(counters.newestFile()).isEqualTo(1);

        for (int after = 0; after < 3; after += counters.newestFile() - 1) {
            long from = sent;
            send(out, 1, 64 << 10);
            awaitAll(from, 64 << 10);
        }

        eventually().untilAsserted(() -> assertThat(sandbox.mappings()).noneMatch(file -> file.endsWith("0005V.cq4")));
    }

    @Test
    void eachGroupAroundTheEndOfAJournalFileAppearsAndOnlyOnce() throws IOException {
        // Each pointer that a group moves takes room in its record, so a few hundred groups fill a file.
        Region many = target.create("many", 4096 * 8);
        List<Pointer> pointers = IntStream.range(0, 4096)
                .mapToObj(i -> many.pointer(8L * i, log).slice(512L * i, 512))
                .toList();
        Path second = sandbox.directory().resolve("targets/collector/journal/000000002");
        int rounds = 0;
        for (int after = 0; after < 3; after += hasEntries(second) ? 1 : 0) {
            try (Batch batch = out.batch()) {
                byte[] record = {(byte) ++rounds};
                pointers.forEach(pointer -> batch.append(pointer, record));
                batch.commit();
            }
            assertThat(pointers.getLast().await(rounds - 1, PATIENCE)).isEqualTo(rounds);
            if (rounds % 50 == 0 || after > 0) {
                sandbox.restartWorker();
            }
        }

        out.flush(PATIENCE);
        byte[] expected = new byte[rounds];
        IntStream.range(0, rounds).forEach(i -> expected[i] = (byte) (i + 1));
        assertThat(pointers).allMatch(pointer -> Arrays.equals(pointer.bytes().toArray(JAVA_BYTE), expected));
    }

    private static boolean hasEntries(Path journalFile) throws IOException {
        if (!Files.exists(journalFile)) {
            return false;
        }
        try (RandomAccessFile file = new RandomAccessFile(journalFile.toFile(), "r")) {
            file.seek(64);
            return file.readInt() != 0;
        }
    }
}
