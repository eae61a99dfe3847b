package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.RingReader;
import io.rdmo.Status;
import io.rdmo.testing.RespClient;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The clauses on each op, on order, on results and on growth, for a Redis client. */
abstract class RespOpClauses extends RespClauses {

    RespOpClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void anAppendCountsWithinItsSlice() {
        List.of("ab", "", "cdef", "gh").forEach(payload -> write("APPEND", "words 0 data", payload, "--slice", 101, 8));
        flush();
        assertThat(call("RDMO.COUNTER ~/words 0")).isEqualTo(8L);
        assertThat(dataAt(100, 10)).isEqualTo("\0abcdefgh\0");
    }

    @Test
    void aScatterOfThousandsOfEntriesReachesSeveralRegionsLeavesItsGapsAndItsLastEntryWins() {
        byte[] expected = pattern(1, 1 << 16);
        ownedData.bytes().copyFrom(MemorySegment.ofArray(expected));
        List<Object> entries = new ArrayList<>(List.of(word(7), "data", data.size() - 1, "z", "data", 1, "loses"));
        for (int offset = 0; offset < expected.length; offset += 16) {
            Arrays.fill(expected, offset, offset + 13, (byte) (offset >> 3));
            entries.addAll(List.of("data", offset, Arrays.copyOfRange(expected, offset, offset + 13)));
        }
        write("SCATTER", "words 8", entries.toArray());
        flush();
        assertSameBytes(ownedData.bytes().asSlice(0, expected.length), expected);
        assertThat(dataAt(data.size() - 1, 1)).isEqualTo("z");
        assertThat(ownedWords.counter(8)).isEqualTo(7);
    }

    @Test
    void addsToManyWordsStartFromWhatEachHoldsAndWrap() {
        int count = 2000;
        IntStream.range(0, count).forEach(i -> ownedData.bytes().set(JAVA_LONG_UNALIGNED, 24L * i, Long.MAX_VALUE - i));
        transact(IntStream.range(0, 2 * count)
                .mapToObj(i -> command("RDMO.ADD @ * data", i / 2 * 24, i % 2 == 0 ? 1001 : -1)));
        flush();
        for (int i = 0; i < count; i++) {
            assertThat(ownedData.counter(24L * i)).isEqualTo(Long.MAX_VALUE - i + 1000);
        }
    }

    @Test
    void eachFlushIsAnsweredOnlyOnceWhatCameBeforeItIsVisibleAndTheOwnerMayThenRewind() {
        for (int round = 1; round <= 30; round++) {
            write("APPEND", "words 0 data", "round " + round);
            write("ADD", "words 8 3");
            flush();
            assertThat(appended()).isEqualTo("round " + round);
            assertThat(ownedWords.counter(8)).isEqualTo(3L * round);
            ownedTail.set(0);
        }
    }

    @Test
    void twoEndpointsShareAPointerAndEachKeepsItsOrder() {
        int each = 1000;
        RespClient other = connect();
        for (int number = 1; number <= each; number++) {
            client.send(command("RDMO.APPEND @", number, "words", 0, "data", word(number)));
            other.send(command("RDMO.APPEND @-other", number, "words", 0, "data", word(-number)));
        }
        assertThat(client.read(each)).isEqualTo(other.read(each));
        flush();
        assertThat(call("RDMO.FLUSH @-other")).isEqualTo("+OK");
        long[] log = ownedTail.bytes().toArray(JAVA_LONG_UNALIGNED);
        for (int sign : List.of(1, -1)) {
            assertThat(Arrays.stream(log)
                            .map(number -> sign * number)
                            .filter(number -> number > 0)
                            .toArray())
                    .isEqualTo(LongStream.rangeClosed(1, each).toArray());
        }
    }

    @Test
    void aPushHasThePositionThatItsReaderSeesOnEveryLap() {
        try (RingReader reader = ownedRing.reader()) {
            for (long number = 1; number <= 40; number++) {
                byte[] payload = pattern(number, (int) (number - 1) * 137 % 901);
                Object answer = call("RDMO.PUSH @", number, "ring", payload, "--result");
                assertThat(reader.next()).isTrue();
                assertThat(answer).isEqualTo(List.of(number, "OK", reader.position()));
                assertSameBytes(reader.payload(), payload);
                reader.release();
            }
        }
    }

    @Test
    void aLargePayloadKeepsItsPlaceAmongSmallRequestsHasItsOffsetAndIsRefusedLikeThem() {
        String large = "L".repeat(600_000);
        client.send(command("RDMO.APPEND @ 1 words 0 data ab")
                + command("RDMO.APPEND @ 2 words 0 data", large, "--result")
                + command("RDMO.APPEND @ 3 words 0 data", large, "--slice", 0, 1 << 20)
                + command("RDMO.APPEND @ 4 words 0 data cd"));
        assertThat(client.read(4)).containsExactly(1L, List.of(2L, "OK", 2L), 3L, 4L);
        assertFlushRefuses(3, Status.REGION_FULL, 1);
        assertSameBytes(ownedTail.bytes(), bytes("ab" + large + "cd"));
    }

    @Test
    void aRegionGrowsUnderItsQueuedAppendsAndItsNewBytesCanBeNamedAtOnce() {
        String log = target.create(deployment.newName("log"), 4).name();
        assertRejects(Status.OUT_OF_BOUNDS, "RDMO.READ ~/" + log + " 0 12");
        target.pause(PATIENCE);
        write("APPEND", "words 0", log, "queued ");
        long sliced = write("APPEND", "words 0", log, "!", "--slice", 0, 4);
        target.grow(log, 12);
        target.resume();
        write("APPEND", "words 0", log, "later");
        assertFlushRefuses(sliced, Status.REGION_FULL, 1);
        assertThat(call("RDMO.READ ~/" + log + " 0 12")).isEqualTo("queued later");
        assertThat(call("RDMO.CREATE ~/" + log + " 4")).isEqualTo("+OK");

        for (long end = 24; end <= 64; end += 8) {
            assertRejects(Status.OUT_OF_BOUNDS, "RDMO.ADD @ *", log, end - 8, 1);
            target.grow(log, end);
            write("ADD", log, end - 8, end, "--flush");
            assertThat(call("RDMO.COUNTER ~/" + log, end - 8)).isEqualTo(end);
        }
    }
}
