package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.RingReader;
import io.rdmo.Scatter;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What each of the five ops does. */
abstract class OpClauses extends Clauses {
    OpClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void anAppendTakesEveryKindOfPayloadAndCountsWithinItsSlice() {
        Pointer slice = tail.slice(101, 8);
        out.append(slice, bytes("-ab-"), 1, 2);
        out.append(slice, ByteBuffer.wrap(bytes("cd")));
        out.append(slice, new byte[0]);
        out.append(slice, ByteBuffer.allocateDirect(2).put(bytes("ef")).flip());
        out.append(slice, MemorySegment.ofArray(bytes("gh")));
        out.flush(PATIENCE);

        assertThat(slice.value()).isEqualTo(8);
        assertThat(dataAt(100, 10)).isEqualTo("\0abcdefgh\0");
    }

    @Test
    void aScatterReachesSeveralRegionsAndItsLastEntryWins() {
        out.scatter(put(data, 1, "aaaaaa")
                .put(words, 8, word(7))
                .put(data, 3, bytes("bb"))
                .put(data, data.size() - 1, bytes("z"))
                .put(data, 0, bytes("cc")));
        out.flush(PATIENCE);

        assertThat(dataAt(0, 8)).isEqualTo("ccabbaa\0");
        assertThat(dataAt(data.size() - 1, 1)).isEqualTo("z");
        assertThat(words.counter(8)).isEqualTo(7);
    }

    @Test
    void aScatterOfThousandsOfEntriesLeavesTheGapsBetweenThem() {
        byte[] expected = pattern(1, 1 << 16);
        ownedData.bytes().copyFrom(MemorySegment.ofArray(expected));
        Scatter scatter = new Scatter();
        for (int offset = 0; offset < expected.length; offset += 16) {
            Arrays.fill(expected, offset, offset + 13, (byte) (offset >> 3));
            scatter.put(data, offset, expected, offset, 13);
        }
        out.scatter(scatter);
        out.flush(PATIENCE);

        assertSameBytes(ownedData.bytes().asSlice(0, expected.length), expected);
    }

    @Test
    void addsToManyWordsStartFromWhatEachHoldsAndWrap() {
        int count = 2000;
        for (int i = 0; i < count; i++) {
            ownedData.bytes().set(JAVA_LONG_UNALIGNED, 24L * i, Long.MAX_VALUE - i);
        }
        try (Batch batch = out.batch()) {
            for (int i = 0; i < count; i++) {
                batch.add(data, 24L * i, 1001);
                batch.add(data, 24L * i, -1);
            }
            batch.flush(PATIENCE);
        }

        for (int i = 0; i < count; i++) {
            assertThat(ownedData.counter(24L * i)).isEqualTo(Long.MAX_VALUE - i + 1000);
        }
    }

    @Test
    void aPushIsOneRecordThatNamesItsEndpoint() {
        Endpoint other = newEndpoint();
        out.push(ring, bytes("door opened"));
        out.flush(PATIENCE);
        other.push(ring, new byte[0]);
        other.flush(PATIENCE);

        List<String> records = new ArrayList<>();
        try (RingReader reader = ownedRing.reader()) {
            while (reader.next()) {
                records.add(reader.endpoint() + ":" + text(reader.payload()));
            }
        }
        assertThat(records).containsExactly(out.name() + ":door opened", other.name() + ":");
    }

    @Test
    void eachFlushIsAnsweredOnlyOnceWhatCameBeforeItIsVisible() {
        for (int round = 1; round <= 50; round++) {
            out.append(tail, word(round));
            out.add(words, 8, 3);
            out.awaitFlush(out.startFlush(), PATIENCE);

            assertThat(ownedTail.value()).isEqualTo(8L * round);
            assertThat(ownedData.counter(8L * (round - 1))).isEqualTo(round);
            assertThat(ownedWords.counter(8)).isEqualTo(3L * round);
        }
    }
}
