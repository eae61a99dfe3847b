package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Status;
import io.rdmo.internal.store.RingFile;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Making a ring, and pushing to it. */
class RingTest extends RingFixture {
    private record Expected(int length, long position) {}

    private static byte[] random(long seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    @Test
    void recordsOf1To65BytesComeOutWholeFromEveryPlaceInTheRing() {
        List<Expected> records = new ArrayList<>();
        long position = 0;
        for (int length = 1; length <= 65; length++) {
            for (int offset = 0; offset < CAPACITY; offset += 8) {
                while (position % CAPACITY != offset) {
                    position += 8;
                    records.add(new Expected(0, position));
                }
                int size = 8 + Math.ceilDiv(length, 8) * 8;
                position += size + (offset + size > CAPACITY ? CAPACITY - offset : 0);
                records.add(new Expected(length, position));
            }
        }
        try (Batch batch = out.batch()) {
            records.forEach(record -> batch.push(ring, random(record.position, record.length)));
            batch.commit();
        }

        RingReader reader = ring.reader();
        for (Expected record : records) {
            assertThat(reader.next(PATIENCE)).isTrue();
            assertThat(reader.position()).isEqualTo(record.position);
            assertThat(reader.payload().toArray(JAVA_BYTE)).isEqualTo(random(record.position, record.length));
            assertThat(reader.payload().address() % 8).isZero();
            reader.release();
        }
        out.flush(PATIENCE);
        assertThat(reader.next()).isFalse();
    }

    @Test
    void aPayloadMayHaveAnyFormAndBeReusedAtOnce() {
        byte[] array = bytes("abcdef");
        ByteBuffer heap =
                ByteBuffer.wrap(bytes("-ghijk-"), 1, 6).slice().position(1).limit(4);
        ByteBuffer direct =
                ByteBuffer.allocateDirect(8).put(bytes("lmnop")).flip().position(2);
        try (Batch batch = out.batch();
                Arena arena = Arena.ofConfined()) {
            assertThat(batch.push(ring, array)).isEqualTo(1);
            batch.push(ring, array, 2, 3);
            batch.push(ring, heap);
            batch.push(ring, heap.asReadOnlyBuffer());
            batch.push(ring, direct);
            batch.push(ring, arena.allocateFrom(JAVA_BYTE, bytes("qr")));
            assertThat(batch.push(ring, MemorySegment.ofArray(array).asSlice(5)))
                    .isEqualTo(7);
            array[5] = '!';
            batch.commit();
        }

        RingReader reader = ring.reader();
        for (String expected : List.of("abcdef", "cde", "hij", "hij", "nop", "qr", "f")) {
            assertThat(next(reader)).isEqualTo(expected);
        }
        assertThat(List.of(heap.position(), direct.position())).containsExactly(1, 2);
        assertThat(reader.payload().isReadOnly()).isTrue();
    }

    @Test
    void paddingIsZerosWhateverTheRingAndTheBatchHeldBefore() {
        RingReader reader = ring.reader();
        for (int half = 0; half < 2; half++) {
            out.push(ring, bytes("x".repeat(120)));
            next(reader);
            reader.release();
        }

        out.push(ring, bytes("a"));
        out.push(ring, ByteBuffer.wrap(bytes("123456789")));
        out.push(ring, MemorySegment.ofArray(bytes("abc")));
        out.flush(PATIENCE);

        assertThat(text(ring, 256 + 8, 8)).isEqualTo("a.......");
        assertThat(text(ring, 256 + 24, 16)).isEqualTo("123456789.......");
        assertThat(text(ring, 256 + 48, 16)).isEqualTo("abc.....xxxxxxxx");
    }

    private void awaitStall(String reason) {
        long flush = out.startFlush();
        eventually()
                .untilAsserted(() -> assertThatThrownBy(() -> out.awaitFlush(flush, MOMENT))
                        .isInstanceOf(PendingException.class)
                        .hasMessageContaining(reason));
    }

    @Test
    void aHeldRecordNeverChangesHoweverManyWait() {
        RingReader reader = ring.reader();
        pushNumbers(1, 100);
        consumeNumbers(reader, 1, 5);
        next(reader);
        MemorySegment held = reader.payload();
        for (int number = 7; number <= 21; number++) {
            assertThat(next(reader)).isEqualTo("" + number);
        }

        awaitStall("ring events is full, and waits for its reader (process "
                + ProcessHandle.current().pid() + ") to release records");

        assertThat(reader.next()).isFalse();
        assertThat(held.toArray(JAVA_BYTE)).isEqualTo(bytes("6"));
        reader.release();
        consumeNumbers(reader, 22, 100);
    }

    @Test
    void aFullRingStallsOnlyItsPushers() {
        Region spare = target.createRing("spare", 512);
        pushNumbers(1, 17);
        out.append(tail, bytes("late"));
        awaitStall("ring events is full, and has no reader");

        Endpoint other = target.endpoint("other");
        other.append(tail, bytes("early "));
        other.push(spare, bytes("free"));
        other.flush(PATIENCE);

        assertThat(text(tail)).isEqualTo("early ");
        assertThat(next(spare.reader())).isEqualTo("free");
        consumeNumbers(ring.reader(), 1, 17);
        out.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("early late");
    }

    @Test
    void aReaderThatRingsNoBellStillLetsThePushersGoOn() throws IOException {
        RingFile file = file();
        pushNumbers(1, 17);
        awaitStall("ring events is full");

        file.setHead(NUMBER_BYTES);

        // A flush would ring the bell.
        eventually().until(() -> file.tail() == 17 * NUMBER_BYTES);
        consumeNumbers(ring.reader(), 2, 17);
    }

    @Test
    void aRecordThatCouldNeverFitIsRejectedAndTheLargestThatCouldIsNot() {
        out.push(ring, new byte[120]);

        assertRejected(
                () -> out.push(ring, new byte[121]),
                Status.TOO_LARGE,
                "push rejected: TOO_LARGE: 121 bytes are more than the 120 of a record in ring events");

        assertThat(out.sequence()).isEqualTo(1);
        assertThat(next(ring.reader())).hasSize(120);
    }

    @Test
    void aRecordMayHave8MiBAndNoMore() {
        Region large = target.createRing("large", 32 * MIB);
        byte[] payload = random(8, 8 * MIB + 1);
        try (Batch batch = out.batch()) {
            batch.push(large, payload, 0, 8 * MIB);
            assertThatThrownBy(() -> batch.push(large, payload, 0, 1)).hasMessageContaining("TOO_LARGE");
            batch.flush(PATIENCE);
        }

        assertRejected(
                () -> out.push(large, payload),
                Status.TOO_LARGE,
                "push rejected: TOO_LARGE: 8,388,609 bytes are more than the 8,388,608 of a record in ring large");
        RingReader reader = large.reader();
        assertThat(reader.next()).isTrue();
        assertThat(reader.payload().mismatch(MemorySegment.ofArray(payload).asSlice(0, 8 * MIB)))
                .isEqualTo(-1);
        assertThat(reader.next()).isFalse();
    }

    @Test
    void onlyARingTakesPushesAndItTakesNothingElse() {
        String plain = " rejected: WRONG_KIND: region table is not a ring";
        String onlyPush = " rejected: WRONG_KIND: region events is a ring, which only a push can write";

        assertRejected(() -> out.push(table, bytes("a")), Status.WRONG_KIND, "push" + plain);
        assertRejected(table::reader, Status.WRONG_KIND, "reader" + plain);
        assertRejected(() -> put(ring, 256, "a"), Status.WRONG_KIND, "scatter" + onlyPush);
        assertRejected(() -> out.add(ring, 64, 8), Status.WRONG_KIND, "add" + onlyPush);
        assertRejected(() -> ring.guard(64), Status.WRONG_KIND, "guard" + onlyPush);
        assertRejected(() -> ring.pointer(64, log), Status.WRONG_KIND, "pointer" + onlyPush);
        assertRejected(() -> tails.pointer(0, ring), Status.WRONG_KIND, "slice" + onlyPush);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> out.push(rdmo.target("far").createRing("events", 512), bytes("a")));
        assertThat(out.sequence()).isZero();
    }

    @Test
    void aRingIsMadeOnceAndOnlyOfASizeThatWorks() {
        assertThat(target.createRing("events", 512)).isEqualTo(ring);
        assertThat(List.of(ring.isRing(), table.isRing())).containsExactly(true, false);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.create("events", 512))
                .withMessageContaining("a ring of 512 bytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.createRing("small", 511))
                .withMessage("ring small cannot have 511 bytes: use at least 512");
    }

    @Test
    void droppingAFullRingRefusesThePushesThatWaitForIt() {
        pushNumbers(1, 18);
        awaitStall("ring events is full");

        target.dropRegion("events", PATIENCE);

        assertThat(refusalOf(out)).hasMessageContaining("push 17 of sensor refused: UNKNOWN_REGION");
    }

    @Test
    void aRingsFileIsAdoptedWithItsRecordsAndPositions() {
        Path file = sandbox.file("kept.region");
        ring = target.createRing("kept", 512, file);
        pushNumbers(1, 3);
        out.flush(PATIENCE);
        try (RingReader reader = ring.reader()) {
            consumeNumbers(reader, 1, 1);
        }
        target.dropRegion("kept", PATIENCE);

        ring = target.createRing("adopted", 512, file);
        pushNumbers(4, 40);

        RingReader reader = ring.reader();
        consumeNumbers(reader, 2, 40);
        assertThat(reader.position()).isEqualTo(40 * NUMBER_BYTES);
        assertThat(reader.next()).isFalse();
    }

    @Test
    void aFileThatHoldsSomethingElseIsRefusedAndLeftAsItIs() throws IOException {
        Path foreign = Files.write(sandbox.file("foreign.region"), random(1, 512));
        Path grown = Files.copy(ring.path().orElseThrow(), sandbox.file("grown.region"));
        Files.write(grown, new byte[512], StandardOpenOption.APPEND);

        for (Path file : List.of(foreign, grown)) {
            byte[] before = Files.readAllBytes(file);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> target.createRing("adopted", before.length, file))
                    .withMessage(file + " holds something other than a ring of this size: choose another file");
            assertThat(file).hasBinaryContent(before);
        }
        assertThat(target.regions()).map(Region::name).doesNotContain("adopted");
    }
}
