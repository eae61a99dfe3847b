package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RejectedException;
import io.rdmo.RingReader;
import io.rdmo.Status;
import io.rdmo.UnavailableException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingReaderTest extends RingFixture {
    private RingReader readerOfNumbers(int last) {
        pushNumbers(1, last);
        out.flush(PATIENCE);
        return ring.reader();
    }

    @Test
    void theNextReaderStartsAfterWhatWasReleasedAndNotWhatWasSeen() {
        try (RingReader first = readerOfNumbers(5)) {
            consumeNumbers(first, 1, 2);
            next(first);
        }
        sandbox.restartWorker();

        RingReader second = ring.reader();

        assertThat(second.position()).isEqualTo(2 * NUMBER_BYTES);
        pushNumbers(6, 40);
        consumeNumbers(second, 3, 40);
    }

    @Test
    void releasingBehindTheCursorKeepsTheLaterRecordsAndTheCursor() {
        try (RingReader reader = readerOfNumbers(5)) {
            next(reader);
            next(reader);
            next(reader);

            reader.release(2 * NUMBER_BYTES);
            reader.release(NUMBER_BYTES);

            assertThat(reader.position()).isEqualTo(3 * NUMBER_BYTES);
            assertThat(next(reader)).isEqualTo("4");
        }
        assertThat(next(ring.reader())).isEqualTo("3");
    }

    @Test
    void releasingAheadOfTheCursorMovesItThere() {
        try (RingReader earlier = readerOfNumbers(5)) {
            assertThat(List.of(next(earlier), next(earlier), next(earlier))).endsWith("3");
        }
        try (RingReader reader = ring.reader()) {
            reader.release(3 * NUMBER_BYTES);

            assertThat(next(reader)).isEqualTo("4");
        }
        assertThat(next(ring.reader())).isEqualTo("4");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(longs = {1, 8, 40, 64, 48 + CAPACITY, Long.MAX_VALUE})
    void releasingWhereNoRecordEndsThrowsAndChangesNothing(long position) {
        try (RingReader reader = readerOfNumbers(3)) {
            next(reader);

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> reader.release(position))
                    .withMessage("ring events has no record at position %d: it holds those from 0 to 48", position);

            assertThat(next(reader)).isEqualTo("2");
        }
        assertThat(next(ring.reader())).isEqualTo("1");
    }

    @Test
    void thereIsNoRecordToSeeBeforeTheFirstOrAfterARelease() {
        RingReader reader = readerOfNumbers(1);
        String message = "the reader of ring events holds no record: call next";

        assertThatIllegalStateException().isThrownBy(reader::payload).withMessage(message);
        consumeNumbers(reader, 1, 1);
        assertThat(reader.next(MOMENT)).isFalse();
        assertThatIllegalStateException().isThrownBy(reader::payload).withMessage(message);
        assertThatIllegalStateException().isThrownBy(reader::endpoint).withMessage(message);
    }

    @Test
    void aSecondReaderIsRefusedUntilTheFirstHasClosed() {
        RingReader first = readerOfNumbers(1);

        assertThatThrownBy(sandbox.open().target("collector").region("events")::reader)
                .isInstanceOf(UnavailableException.class)
                .hasMessage(
                        "ring events already has a reader (process %d)",
                        ProcessHandle.current().pid());

        first.close();
        RingReader second = ring.reader();
        first.close();
        assertThatThrownBy(ring::reader).isInstanceOf(UnavailableException.class);
        assertThat(next(second)).isEqualTo("1");
    }

    @Test
    void closingAnRdmoClosesItsReaders() {
        pushNumbers(1, 1);
        Rdmo other = sandbox.open();
        RingReader reader = other.target("collector").region("events").reader();
        next(reader);

        other.close();

        assertThatIllegalStateException().isThrownBy(reader::next);
        assertThatIllegalStateException().isThrownBy(reader::release);
        assertThat(next(ring.reader())).isEqualTo("1");
    }

    private void pushAs(String endpoint) {
        try (Endpoint pusher = target.endpoint(endpoint)) {
            pusher.push(ring, bytes("x"));
            pusher.flush(PATIENCE);
        }
    }

    private static String nextEndpoint(RingReader reader) {
        next(reader);
        return reader.endpoint();
    }

    @Test
    void aRecordNamesItsEndpointThoughThatWasMadeAfterTheReaderOrMadeAgain() {
        RingReader reader = readerOfNumbers(1);
        assertThat(nextEndpoint(reader)).isEqualTo("sensor");
        pushAs("late");
        pushAs("late");
        assertThat(nextEndpoint(reader)).isEqualTo("late");

        target.dropEndpoint("late", PATIENCE);
        pushNumbers(2, 2);
        out.flush(PATIENCE);
        pushAs("late");

        assertThat(nextEndpoint(reader)).isEqualTo("late");
        assertThat(nextEndpoint(reader)).isEqualTo("sensor");
        assertThat(nextEndpoint(reader)).isEqualTo("late");
    }

    @Test
    void anEndpointThatWentBeforeTheReaderMetItIsKnownByItsNumber() {
        pushAs("gone");
        target.dropEndpoint("gone", PATIENCE);
        pushAs("gone");
        RingReader reader = ring.reader();

        assertThat(nextEndpoint(reader)).matches("#[1-9][0-9]*");
        assertThat(nextEndpoint(reader)).isEqualTo("gone");
    }

    @Test
    void aPushWakesASleepingReader() throws Exception {
        RingReader reader = ring.reader();
        FutureTask<String> sleeper = onAnotherThread(() -> next(reader));
        SleeperBit.awaitSet(ring.bytes(), 192);

        out.push(ring, bytes("up"));

        assertThat(sleeper.get()).isEqualTo("up");
        SleeperBit.awaitRung(ring.bytes(), 192);
    }

    @Test
    void droppingTheRingEndsASleepingReader() {
        RingReader reader = ring.reader();
        FutureTask<Boolean> sleeper = onAnotherThread(() -> reader.next(PATIENCE.multipliedBy(10)));
        MemorySegment bytes = ring.bytes();
        SleeperBit.awaitSet(bytes, 192);

        target.dropRegion("events", PATIENCE);

        assertThatThrownBy(sleeper::get).cause().isInstanceOf(RejectedException.class);
        SleeperBit.awaitRung(bytes, 192);
    }

    @Test
    void theReaderOfADroppedRingStillGetsWhatItHolds() {
        RingReader reader = readerOfNumbers(2);

        target.dropRegion("events", PATIENCE);

        consumeNumbers(reader, 1, 2);
        assertRejected(
                reader::next, Status.UNKNOWN_REGION, "read rejected: UNKNOWN_REGION: ring events has been dropped");
    }

    @Test
    void aNamedReaderThatStopsInTheMiddleOfAStreamLeavesNoReleasedSpaceUnused() {
        int records = 100_000;
        int consumed = 1_001;
        Region large = target.createRing("large", CAPACITY + records * NUMBER_BYTES);
        large.createReader("audit");
        try (RingReader reader = large.reader("audit")) {
            for (int round = 0; round <= 50; round++) {
                for (int i = round == 0 ? records : consumed; i > 0; i--) {
                    out.push(large, word(i));
                }
                out.flush(PATIENCE);
                for (int i = 0; i < consumed; i++) {
                    assertThat(reader.next()).isTrue();
                    reader.release();
                }
            }
            assertThat(reader.position()).isEqualTo(51L * consumed * NUMBER_BYTES);
        }
    }
}
