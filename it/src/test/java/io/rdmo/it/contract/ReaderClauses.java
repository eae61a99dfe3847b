package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.NamedReader;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import io.rdmo.UnavailableException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a reader beside the memory sees while requests run, with no flush. */
@SuppressWarnings("ThreadPriorityCheck") // A reader that polls must leave the worker a core.
abstract class ReaderClauses extends Clauses {
    /** More than one message of a link, so that it is written in several steps. */
    private static final int ROW_BYTES = 70_000;

    private static final int VERSIONS = 40;

    ReaderClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void aSleepingOwnerWakesWhenItsPointerMoves() throws Exception {
        assertThat(ownedTail.await(0, BRIEF)).isZero();
        // Its own timeout is beyond the test's patience, so only the append can end its wait.
        Future<Long> sleeper = asleep(() -> ownedTail.await(0, PATIENCE.multipliedBy(10)));
        out.append(tail, bytes("wake"));

        assertThat(resultOf(sleeper)).isEqualTo(4);
        assertThat(appended()).isEqualTo("wake");
    }

    @Test
    void everyByteBelowAPointerIsThereWhenThePointerIsSeen() throws Exception {
        byte[] log = pattern(1, (int) data.size());
        Future<?> writer = meanwhile(() -> {
            Random lengths = new Random(2);
            for (int sent = 0; sent < log.length; ) {
                int length = Math.min(log.length - sent, lengths.nextInt(1 << lengths.nextInt(18)));
                out.append(tail, log, sent, length);
                sent += length;
            }
            return null;
        });

        for (long seen = 0; seen < log.length; ) {
            long now = awaitMove(ownedWords, 0, seen);
            // The last byte is the likeliest to be late, so it is read at once.
            byte last = ownedData.bytes().get(JAVA_BYTE, now - 1);
            assertThat(last).isEqualTo(log[(int) now - 1]);
            assertSameBytes(
                    ownedData.bytes().asSlice(seen, now - seen), Arrays.copyOfRange(log, (int) seen, (int) now));
            seen = now;
        }
        resultOf(writer);
    }

    @Test
    void aFencedFlagIsNeverSeenBeforeTheDataThatItFollows() throws Exception {
        int rows = (int) data.size() / ROW_BYTES;
        Future<?> writer = meanwhile(() -> {
            for (int row = 0; row < rows; row++) {
                try (Batch batch = out.batch()) {
                    batch.scatter(new Scatter().put(data, (long) row * ROW_BYTES, filled(row + 1)));
                    batch.fence().scatter(new Scatter().put(words, 0, new byte[] {(byte) (row + 1)}));
                    batch.commit();
                }
            }
            return null;
        });

        for (long done = 0; done < rows; ) {
            done = awaitMove(ownedWords, 0, done);
            byte last = ownedData.bytes().get(JAVA_BYTE, done * ROW_BYTES - 1);
            assertThat(last).isEqualTo((byte) done);
            assertSameBytes(ownedData.bytes().asSlice((done - 1) * ROW_BYTES, ROW_BYTES), filled((int) done));
        }
        resultOf(writer);
    }

    /** Polls, since a reader that slept would come too late to catch a write out of order. */
    private static long awaitMove(Region region, long offset, long seen) {
        long end = System.nanoTime() + PATIENCE.toNanos();
        long now;
        while ((now = region.counter(offset)) == seen && System.nanoTime() - end < 0) {
            Thread.yield();
        }
        if (now <= seen) {
            throw new AssertionError("the word went from " + seen + " to " + now);
        }
        return now;
    }

    private static byte[] filled(int value) {
        byte[] row = new byte[ROW_BYTES];
        Arrays.fill(row, (byte) value);
        return row;
    }

    @Test
    void aGuardedRowIsNeverTorn() throws Exception {
        Future<?> writer = meanwhile(() -> {
            for (int version = 1; version <= VERSIONS; version++) {
                out.scatter(new Scatter().put(data, 8, filled(version)).guard(words.guard(0)));
                if (version % 2 == 0) {
                    out.flush(PATIENCE);
                }
            }
            return null;
        });

        Guard guard = ownedWords.guard(0);
        byte[] row = new byte[ROW_BYTES];
        long lastVersion = 0;
        for (boolean isLast = false; !isLast; Thread.yield()) {
            isLast = writer.isDone();
            byte before = row[0];
            long version = guard.read(ownedData, 8, row, PATIENCE);
            assertThat(Arrays.mismatch(row, 0, ROW_BYTES - 1, row, 1, ROW_BYTES))
                    .as("where the row is torn")
                    .isEqualTo(-1);
            assertThat(Long.signum(version - lastVersion))
                    .isEqualTo(Integer.signum(row[0] - before))
                    .isNotNegative();
            lastVersion = version;
        }
        resultOf(writer);
        assertThat(row[0]).isEqualTo((byte) VERSIONS);
    }

    @Test
    void aRingCarriesTwoEndpointsRecordsInOrderOverManyLaps() {
        int each = 250;
        Endpoint other = newEndpoint();
        try (RingReader reader = ownedRing.reader()) {
            long start = reader.position();
            for (int number = 0; number < each; number++) {
                out.push(ring, record(number));
                other.push(ring, record(number));
            }
            Map<String, Integer> counts = new HashMap<>();
            for (int left = 2 * each; left > 0; left--) {
                long before = reader.position();
                assertThat(reader.next(PATIENCE)).isTrue();
                assertSameBytes(reader.payload(), record(counts.merge(reader.endpoint(), 1, Integer::sum) - 1));
                assertThat(reader.position()).isGreaterThan(before);
                reader.release();
            }
            out.flush(PATIENCE);
            other.flush(PATIENCE);

            assertThat(counts).isEqualTo(Map.of(out.name(), each, other.name(), each));
            assertThat(reader.next()).isFalse();
            assertThat(reader.position() - start).isGreaterThan(20 * ring.size());
        }
    }

    @Test
    void aClosedReaderCannotMoveTheRingUnderItsSuccessor() {
        out.push(ring, record(1));
        out.push(ring, record(2));
        RingReader closed = ownedRing.reader();
        assertThat(closed.next(PATIENCE)).isTrue();
        closed.close();
        long end;
        try (RingReader successor = ownedRing.reader()) {
            assertThat(successor.next(PATIENCE)).isTrue();
            assertThat(successor.next(PATIENCE)).isTrue();
            successor.release();
            end = successor.position();
        }

        assertThatIllegalStateException().isThrownBy(closed::release);
        assertThatIllegalStateException().isThrownBy(() -> closed.release(end));
        assertThatIllegalStateException().isThrownBy(closed::next);
        assertThatIllegalStateException().isThrownBy(closed::payload);
        try (RingReader last = ownedRing.reader()) {
            assertThat(last.position()).isEqualTo(end);
        }
    }

    private static byte[] record(int number) {
        return pattern(number, number * 37 % 401);
    }

    @Test
    void aFullRingStallsOnlyItsPusherAndKeepsWhatIsNotReleased() {
        int records = 6;
        for (int number = 0; number < records; number++) {
            out.push(ring, pattern(number, 1000));
        }
        long flush = assertPending(out, "is full");
        Endpoint other = newEndpoint();
        other.append(tail, bytes("past"));
        other.flush(PATIENCE);
        try (RingReader first = ownedRing.reader()) {
            assertThat(first.next()).isTrue();
            assertThatThrownBy(ownedRing::reader)
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("already has a reader");
        }

        try (RingReader second = ownedRing.reader()) {
            for (int number = 0; number < records; number++) {
                assertThat(second.next(PATIENCE)).isTrue();
                assertSameBytes(second.payload(), pattern(number, 1000));
                second.release();
            }
        }
        out.awaitFlush(flush, PATIENCE);
    }

    @ParameterizedTest
    @EnumSource
    void namedReadersEachSeeEveryRecordAndOneThatIsDownStopsTheRestOnlyWhenTheRingIsFull(Deployment.Backing backing)
            throws Exception {
        Deployment.Views shared = deployment.ring(deployment.newName("shared"), 4096, backing);
        Region named = shared.named();
        Region owned = shared.owned();
        int records = 40;
        assertThat(named.createReader("up")).isTrue();
        assertThat(named.createReader("down")).isTrue();
        assertThat(owned.createReader("down")).isFalse();
        assertThatIllegalArgumentException().isThrownBy(owned::reader).withMessageContaining("(down, up)");
        for (int number = 0; number < records; number++) {
            out.push(named, pattern(number, 1000));
        }

        try (RingReader up = owned.reader("up")) {
            consume(up, 0, 3);
            long flush = assertPending(out, "is full");
            assertThat(up.next()).isFalse();
            assertThat(named.readers())
                    .containsExactly(new NamedReader("down", 0, 3024, false), new NamedReader("up", 3024, 0, true));
            assertThatThrownBy(() -> owned.reader("up")).isInstanceOf(UnavailableException.class);
            assertThatThrownBy(() -> named.dropReader("up"))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContaining("is in use");

            Future<?> other = meanwhile(() -> {
                try (RingReader down = owned.reader("down")) {
                    consume(down, 0, records - 1);
                }
                return null;
            });
            consume(up, 3, records);
            resultOf(other);
            out.awaitFlush(flush, PATIENCE);
        }

        assertThat(named.createReaderAtTail("late")).isTrue();
        assertThat(named.createReader("oldest")).isTrue();
        assertThat(owned.readers())
                .extracting(reader -> reader.lagBytes() > 0)
                .containsExactly(true, false, true, false);
        for (String reader : List.of("up", "late", "down", "oldest")) {
            assertThat(named.dropReader(reader)).isTrue();
        }
        assertThat(named.dropReader("up")).isFalse();
        try (RingReader only = owned.reader()) {
            consume(only, records - 1, records);
        }
        deployment.drop(shared);
    }

    private static void consume(RingReader reader, int first, int end) {
        for (int number = first; number < end; number++) {
            assertThat(reader.next(PATIENCE)).isTrue();
            assertSameBytes(reader.payload(), pattern(number, 1000));
            reader.release();
        }
    }

    @Test
    void oneRecordWakesEverySleepingNamedReader() throws Exception {
        Deployment.Views shared = deployment.ring(deployment.newName("shared"), 4096, Deployment.Backing.FILE);
        List<Future<Boolean>> sleepers = new ArrayList<>();
        for (String name : List.of("a", "b", "c")) {
            shared.named().createReader(name);
            sleepers.add(asleep(() -> {
                try (RingReader reader = shared.owned().reader(name)) {
                    return reader.next(PATIENCE.multipliedBy(10));
                }
            }));
        }

        out.push(shared.named(), bytes("wake"));

        for (Future<Boolean> sleeper : sleepers) {
            assertThat(resultOf(sleeper)).isTrue();
        }
        out.flush(PATIENCE);
        deployment.drop(shared);
    }
}
