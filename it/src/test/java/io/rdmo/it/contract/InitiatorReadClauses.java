package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.NamedReader;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.UnavailableException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the initiator reads for itself. Through a connection it is never told how to map a region of the worker's, so
 * there each of these reads crosses the socket.
 */
abstract class InitiatorReadClauses extends Clauses {
    private static final Duration FOREVER = Duration.ofDays(1_000_000);

    InitiatorReadClauses(Deployment deployment) {
        super(deployment);
    }

    private static byte[] record(int number) {
        return pattern(number, number * 37 % 401);
    }

    private List<Long> push(Region to, int count) {
        for (int number = 0; number < count; number++) {
            out.push(to, record(number));
        }
        out.flush(PATIENCE);
        List<Long> positions = new ArrayList<>();
        try (RingReader reader = to.reader()) {
            while (reader.next()) {
                positions.add(reader.position());
            }
        }
        assertThat(positions).hasSize(count);
        return positions;
    }

    private Deployment.Views newRing(long size) throws Exception {
        return deployment.ring(deployment.newName("read"), size, Deployment.Backing.FILE);
    }

    @Test
    void aConnectedInitiatorCannotMapTheWorkersRegions() {
        if (deployment.kind == Deployment.Kind.NETWORK) {
            assertThatThrownBy(ring::bytes).hasMessageContaining("cannot be mapped here");
        } else {
            assertThat(ring.bytes().byteSize()).isEqualTo(ring.size());
        }
    }

    @Test
    void aReaderSkipsWithoutReleasingButOnlyToARecordThatAReaderWasGiven() throws Exception {
        Deployment.Views skipped = newRing(4096);
        Region consumed = skipped.named();
        for (String payload : List.of("a", "b", "c")) {
            out.push(skipped.named(), bytes(payload));
        }
        out.flush(PATIENCE);
        try (RingReader reader = consumed.reader()) {
            assertThatIllegalArgumentException().isThrownBy(() -> reader.skipTo(32));
            assertThat(List.of(reader.next(), reader.next())).containsOnly(true);
        }
        try (RingReader reader = consumed.reader()) {
            assertThatIllegalArgumentException().isThrownBy(() -> reader.skipTo(24));
            assertThat(reader.position()).isZero();
            reader.skipTo(32);
            reader.skipTo(16);
            assertThat(text(reader.payload())).isEqualTo("b");
            assertThat(reader.next()).isTrue();
            assertThat(reader.position()).isEqualTo(48);
        }
        try (RingReader reader = consumed.reader()) {
            assertThat(reader.position()).isZero();
        }
        deployment.drop(skipped);
    }

    @Test
    void recordsComeInOrderOverManyLapsWithTheirEndpointsNames() {
        int records = 500;
        try (RingReader reader = ring.reader()) {
            assertThat(reader.next()).isFalse();
            assertThat(reader.next(BRIEF)).isFalse();
            for (int number = 0; number < records; number++) {
                out.push(ring, record(number));
            }
            for (int number = 0; number < records; number++) {
                assertThat(reader.next(PATIENCE)).isTrue();
                assertSameBytes(reader.payload(), record(number));
                assertThat(reader.payload().address() % Long.BYTES).isZero();
                assertThat(reader.payload().isReadOnly()).isTrue();
                assertThat(reader.endpoint()).isEqualTo(out.name());
                reader.release();
            }
            out.flush(PATIENCE);
            assertThat(reader.next()).isFalse();
        }
    }

    @Test
    void aFlushedRecordIsThereWithoutAWait() {
        try (RingReader reader = ring.reader()) {
            for (int number = 0; number < 50; number++) {
                out.push(ring, record(number));
                out.flush(PATIENCE);
                assertThat(reader.next()).isTrue();
                reader.release();
            }
        }
    }

    @Test
    void aReleaseMakesRoomThoughTheReaderIsNotCalledAgain() {
        for (int number = 0; number < 39; number++) {
            out.push(ring, pattern(number, 88));
        }
        try (RingReader reader = ring.reader()) {
            out.push(ring, pattern(0, 200));
            long flush = assertPending(out, "is full");
            for (int number = 0; number < 8; number++) {
                assertThat(reader.next(PATIENCE)).isTrue();
                reader.release();
            }
            out.awaitFlush(flush, PATIENCE);
        }
    }

    @Test
    void theNextReaderStartsExactlyAfterTheLastReleaseAndOnlyOneHasThePlace() {
        List<Long> positions = push(ring, 8);
        try (RingReader first = ring.reader()) {
            assertThatThrownBy(ring::reader)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("already has a reader");
            assertThatThrownBy(ownedRing::reader).hasMessageContaining("already has a reader");
            for (int number = 0; number < 5; number++) {
                assertThat(first.next()).isTrue();
            }
            first.release(positions.get(2));
        }
        try (RingReader second = ownedRing.reader()) {
            assertThat(second.position()).isEqualTo(positions.get(2));
        }
    }

    @Test
    void aStoredPositionIsSkippedToAndAWrongOneIsRejected() {
        List<Long> positions = push(ring, 8);
        try (RingReader reader = ring.reader()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> reader.release(positions.getLast() + 8))
                    .withMessageContaining("restored from a backup");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> reader.release(positions.get(3) - 8))
                    .withMessageContaining("has no record at position");
            reader.release(positions.get(2));
            assertThat(reader.position()).isEqualTo(positions.get(2));
            assertThat(reader.next()).isTrue();
            assertSameBytes(reader.payload(), record(3));
            reader.release(positions.get(5));
            assertThat(reader.next()).isTrue();
            assertSameBytes(reader.payload(), record(6));
        }
    }

    @Test
    void aPositionThatTheReaderOnlyReadAheadToWasNeverGiven() throws Exception {
        Deployment.Views fresh = newRing(4096);
        out.push(fresh.named(), new byte[8]);
        out.push(fresh.named(), new byte[8]);
        out.flush(PATIENCE);
        try (RingReader reader = fresh.named().reader()) {
            assertThat(reader.next()).isTrue();
        }
        try (RingReader reader = fresh.named().reader()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> reader.release(32))
                    .withMessageContaining("restored");
            reader.release(16);
        }
        deployment.drop(fresh);
    }

    @Test
    void payloadsOfAnySizeStayUnchangedUntilTheyAreReleased() throws Exception {
        Deployment.Views large = newRing(8 << 20);
        int[] lengths = {0, 700_000, 1, 300_000, 131_064, 600_001, 9, 900_000, 500_000, 0};
        try (RingReader reader = large.named().reader()) {
            for (int lap = 0; lap < 4; lap++) {
                List<MemorySegment> payloads = new ArrayList<>();
                for (int length : lengths) {
                    out.push(large.named(), pattern(lap + length, length));
                    assertThat(reader.next(PATIENCE)).isTrue();
                    payloads.add(reader.payload());
                }
                for (int i = 0; i < lengths.length; i++) {
                    assertSameBytes(payloads.get(i), pattern(lap + lengths[i], lengths[i]));
                }
                reader.release();
            }
        }
        deployment.drop(large);
    }

    @Test
    void namedReadersKeepTheirOwnPositionsAndADropComesAfterTheLastRecord() throws Exception {
        Deployment.Views shared = newRing(4096);
        Region named = shared.named();
        named.createReader("a");
        named.createReader("b");
        assertThatIllegalArgumentException().isThrownBy(named::reader).withMessageContaining("(a, b)");
        assertThatIllegalArgumentException().isThrownBy(() -> named.reader("c")).withMessageContaining("no reader c");
        out.push(named, new byte[8]);
        try (RingReader a = named.reader("a");
                RingReader b = named.reader("b")) {
            assertThatThrownBy(() -> named.reader("a")).isInstanceOf(UnavailableException.class);
            assertThat(a.next(PATIENCE)).isTrue();
            a.release();
            eventually()
                    .until(
                            named::readers,
                            List.of(new NamedReader("a", 16, 0, true), new NamedReader("b", 0, 16, true))::equals);
            Future<Boolean> sleeper = meanwhile(() -> a.next(FOREVER));

            deployment.drop(shared);

            assertThatThrownBy(() -> resultOf(sleeper)).hasCauseInstanceOf(RejectedException.class);
            assertThat(b.next()).isTrue();
            b.release();
            assertThatThrownBy(b::next).isInstanceOf(RejectedException.class).hasMessageContaining("dropped");
        }
    }

    @Test
    void anInterruptEndsEachWaitAndBreaksNothing() {
        ownedWords.bytes().set(ValueLayout.JAVA_LONG, 8, 1);
        try (RingReader reader = ring.reader()) {
            Thread.currentThread().interrupt();
            assertThat(reader.next(FOREVER)).isFalse();
            assertThat(tail.await(0, FOREVER)).isZero();
            assertThatThrownBy(() -> words.guard(8).read(data, 0, new byte[8], FOREVER))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("interrupted");
            assertThat(Thread.interrupted()).isTrue();

            out.push(ring, record(1));
            assertThat(reader.next(PATIENCE)).isTrue();
            reader.release();
            Thread.currentThread().interrupt();
        }
        assertThat(Thread.interrupted()).isTrue();
        try (RingReader next = ownedRing.reader()) {
            assertThat(next.next()).isFalse();
        }
    }

    @Test
    void aWaitForAPointerEndsWhenItMovesOrAtTheTimeout() throws Exception {
        Future<Long> sleeper = meanwhile(() -> tail.await(0, FOREVER));
        assertThat(tail.await(0, BRIEF)).isZero();
        assertThat(tail.await(7, Duration.ZERO)).isZero();

        out.append(tail, bytes("wake"));

        assertThat(resultOf(sleeper)).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 300_000})
    void aGuardedRowIsNeverTorn(int length) throws Exception {
        assertRowsAreWhole(this, out, words.guard(0), data, length);
    }

    static void assertRowsAreWhole(Clauses test, Endpoint out, Guard guard, Region table, int length) throws Exception {
        int versions = 40;
        Future<?> writer = test.meanwhile(() -> {
            byte[] row = new byte[length];
            for (int version = 1; version <= versions; version++) {
                Arrays.fill(row, (byte) version);
                out.scatter(new Scatter().put(table, 16, row).guard(guard));
                out.flush(PATIENCE);
            }
            return null;
        });
        byte[] row = new byte[length];
        for (boolean isLast = false; !isLast; ) {
            isLast = writer.isDone();
            long version = guard.read(table, 16, row, PATIENCE);
            assertThat(Arrays.mismatch(row, 0, length - 1, row, 1, length))
                    .as("where the row is torn")
                    .isEqualTo(-1);
            assertThat(version).isEqualTo(2L * row[0]);
        }
        resultOf(writer);
        assertThat(row[0]).isEqualTo((byte) versions);
    }

    @Test
    void aGuardThatStaysOddEndsTheReadAtTheTimeout() {
        ownedWords.bytes().set(ValueLayout.JAVA_LONG, 8, 3);

        assertThatThrownBy(() -> words.guard(8).read(data, 0, new byte[8], BRIEF))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("timed out after 30ms waiting for the guard at offset 8");
    }

    @Test
    void aLargeRangeIsReadWholeIntoAnyMemory() {
        byte[] bytes = pattern(3, (int) data.size());
        ownedData.bytes().copyFrom(MemorySegment.ofArray(bytes));
        MemorySegment longs = MemorySegment.ofArray(new long[bytes.length / Long.BYTES - 1]);

        data.read(3, longs);

        assertSameBytes(longs, Arrays.copyOfRange(bytes, 3, bytes.length - 5));
    }

    @Test
    void eachReadOfADroppedRegionIsRejected() throws Exception {
        Deployment.Views brief = deployment.region(deployment.newName("brief"), 1 << 20, Deployment.Backing.FILE);
        Region gone = brief.named();
        Pointer pointer = gone.pointer(0, gone);
        Guard guard = words.guard(0);
        Future<Long> sleeper = meanwhile(() -> pointer.await(0, FOREVER));

        deployment.drop(brief);

        assertThatThrownBy(() -> resultOf(sleeper)).hasCauseInstanceOf(RejectedException.class);
        assertThatThrownBy(() -> gone.read(0, new byte[1 << 20])).isInstanceOf(RejectedException.class);
        assertThatThrownBy(() -> guard.read(gone, 0, new byte[8], PATIENCE)).isInstanceOf(RejectedException.class);
    }
}
