package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CheckedWordsTest {
    private final MemorySegment bytes = Arena.ofAuto().allocate(CheckedWords.CELL_BYTES, Long.BYTES);
    private final CheckedWords words = new CheckedWords(Path.of("file"), bytes);

    @BeforeEach
    void clear() {
        words.clear(0, CheckedWords.CELL_BYTES);
    }

    static LongStream values() {
        return LongStream.concat(
                LongStream.of(0, 1, -1, (1L << 47) - 1, 1L << 47, Long.MAX_VALUE, Long.MIN_VALUE),
                new Random(1).longs(5));
    }

    private void flip(int offset, long bits) {
        bytes.set(I64, offset, bytes.get(I64, offset) ^ bits);
    }

    @ParameterizedTest
    @MethodSource("values")
    void anyOneChangedBitIsCorrectedAndMendedUnlessTheFileIsOnlyRead(long value) {
        words.set(0, value);
        long[] whole = bytes.toArray(I64);
        CheckedWords observer = new CheckedWords(Path.of("file"), bytes.asReadOnly());

        for (int bit = 0; bit < 2 * Long.SIZE; bit++) {
            flip(bit / Long.SIZE * Long.BYTES, 1L << bit);
            assertThat(observer.get(0)).isEqualTo(value);
            assertThat(bytes.toArray(I64)).isNotEqualTo(whole);
            assertThat(words.get(0)).isEqualTo(value);
            assertThat(bytes.toArray(I64)).isEqualTo(whole);
        }
    }

    @ParameterizedTest
    @MethodSource("values")
    void anyTwoChangedBitsOrAnyWorseChangeOfOneByteIsDamage(long value) {
        words.set(0, value);
        LongStream pairs =
                IntStream.range(0, Long.SIZE * Long.SIZE).mapToLong(i -> (1L << (i / Long.SIZE)) | (1L << i));
        LongStream oneByte = LongStream.range(0, 256 * Long.BYTES).map(i -> (i % 256) << (i / 256 * Byte.SIZE));

        assertThat(LongStream.concat(pairs, oneByte)
                        .filter(bits -> Long.bitCount(bits) > 1)
                        .filter(this::goesUnnoticed))
                .isEmpty();
    }

    private boolean goesUnnoticed(long bits) {
        flip(0, bits);
        try {
            words.verify(0, CheckedWords.CELL_BYTES);
            return true;
        } catch (Damage noticed) {
            flip(0, bits);
            return false;
        }
    }

    @Test
    void aWordOfZerosOrOfOnesIsDamage() {
        for (long word : new long[] {0, -1}) {
            bytes.set(I64, 8, word);
            assertThatThrownBy(() -> words.get(0))
                    .isInstanceOf(UncheckedIOException.class)
                    .hasCauseInstanceOf(Damage.class)
                    .hasMessageStartingWith("file is damaged: the word at offset 8 fails its check");
        }
    }

    @Test
    void aWriterThatDiesBetweenItsTwoStoresLeavesTheOldValue() {
        long[] values = values().toArray();
        for (long old : values) {
            for (long next : values) {
                words.set(0, old);
                long committing = bytes.get(I64, 0);
                words.set(0, next);
                assertThat(words.get(0)).isEqualTo(next);

                bytes.set(I64, 0, committing);
                assertThat(words.get(0)).isEqualTo(old);
            }
        }
    }

    @Test
    void updatesFromSeveralThreadsAreNeverLost() {
        IntStream.range(0, 200_000).parallel().forEach(_ -> words.update(0, value -> value + 1));

        assertThat(words.get(0)).isEqualTo(200_000);
    }
}
