package io.rdmo.internal.cache;

import static io.rdmo.internal.cache.RecordingMemory.segment;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cache.RecordingMemory.Publish;
import io.rdmo.internal.cache.RecordingMemory.Write;
import io.rdmo.internal.memory.RegionShape;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The word cache and the write combiner, through the calls that ops and groups make. */
class CacheTest {
    private static final List<RegionShape> REGIONS = List.of(
            new RegionShape(1, Long.MAX_VALUE, RegionShape.Kind.PLAIN),
            new RegionShape(2, Long.MAX_VALUE, RegionShape.Kind.PLAIN));

    private final RecordingMemory memory = new RecordingMemory();
    private final Cache cache = new Cache(memory);

    CacheTest() {
        cache.reset(REGIONS);
    }

    @Test
    void aThousandAppendsCostOneFetchOneWriteAndOnePublish() {
        memory.fetchedValue = 16;
        for (int i = 0; i < 1000; i++) {
            Word pointer = load(0);
            assertThat(write(2, pointer.value(), "ab")).isTrue();
            pointer.store(pointer.value() + 2);
        }
        assertThat(memory.writes).isEmpty();
        assertThat(cache.usedWords()).extracting(Word::valueAtFirstUse).containsExactly(16L);
        commit(false);

        assertThat(memory.fetches).hasSize(1);
        assertThat(memory.writes).containsExactly(new Write(2, 16, "ab".repeat(1000)));
        assertThat(memory.publishes).containsExactly(new Publish(1, 0, 2016));
    }

    @Test
    void orderedMemoryTakesWritesAsTheyWereStagedAndOnlyOnce() {
        memory.ordered = true;
        write(1, 4, "bb");
        write(1, 9, "");
        write(1, 3, "aa");
        commit(false);
        commit(false);
        assertThat(memory.writes).containsExactly(new Write(1, 4, "bb"), new Write(1, 3, "aa"));
    }

    @Test
    void aRewriteGivesEachByteOnlyItsLastValue() {
        memory.ordered = true;
        write(1, 0, "aaaa");
        write(1, 1, "bb");
        cache.rewritePayloads();
        commit(false);
        assertThat(memory.writes).containsExactly(new Write(1, 0, "abba"));
    }

    @Test
    void eachStepForcesOnceTheRegionsThatItWroteAndNoOthers() {
        for (int group = 0; group < 2; group++) {
            load(0).store(1);
            load(8).store(2);
            cache.load(cache.region(2), 64);
            write(2, 0, "a");
            write(2, 1, "b");
            cache.writePayloads();
            cache.forcePayloads();
            cache.writeWords();
            cache.forceWords();
            cache.endGroup(false);
        }
        assertThat(memory.forced).containsExactly(2, 1, 2, 1);
    }

    @Test
    void aWordStaysCachedAcrossGroupsUntilWordsAreDropped() {
        load(0).store(5);
        commit(false);
        assertThat(load(0).valueAtFirstUse()).isEqualTo(5);
        commit(true);
        assertThat(memory.publishes).hasSize(1);

        memory.fetchedValue = 9;
        assertThat(load(0).value()).isEqualTo(9);
    }

    @ParameterizedTest
    @CsvSource({
        "0, 16, true",
        "0, 17, false",
        "23, 1, false",
        "24, 9, true",
        "20, 0, true",
        "0, 999, false",
        "24, 999, true"
    })
    void noPayloadIsStagedOverADirtyWord(long offset, int length, boolean allowed) {
        load(0);
        load(16).store(1);
        load(32);
        assertThat(write(1, offset, "x".repeat(length))).isEqualTo(allowed);
        assertThat(write(2, offset, "x".repeat(length))).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 999})
    void aWordUnderAPayloadIsFetchedAgainInTheNextGroup(int length) {
        load(16);
        commit(false);
        write(1, 23, "x".repeat(length));
        assertThat(load(16)).isNull();
        commit(false);

        memory.fetchedValue = 7;
        assertThat(load(16).value()).isEqualTo(7);
    }

    @Test
    void aWordHasOneFirstValueInAGroupEvenIfAWriteWasPreparedAndGivenUp() {
        load(0);
        assertThat(cache.prepareWrite(cache.region(1), 0, 8)).isTrue();
        assertThat(load(0)).isNull();
        commit(false);

        memory.fetchedValue = 7;
        assertThat(load(0).valueAtFirstUse()).isEqualTo(7);
    }

    @Test
    void aGroupThatEndsWithNothingToCommitLeavesNoWordInUse() {
        load(0);
        cache.endGroup(false);
        assertThat(cache.usedWords()).isEmpty();
        assertThat(cache.usedRegions()).isEmpty();

        load(0);
        assertThat(cache.usedWords()).hasSize(1);
    }

    @Test
    void aWordThatIsWaitedForIsFetchedOnceAndOutlivesFlushesAndPayloads() {
        memory.holdFetches = true;
        memory.fetchedValue = 7;
        assertThat(load(0).isPresent()).isFalse();
        commit(true);
        assertThat(load(0).isPresent()).isFalse();
        assertThat(write(1, 0, "x")).isFalse();

        memory.fetches.getFirst().run();
        commit(true);
        assertThat(write(1, 0, "x")).isFalse();
        assertThat(load(0).value()).isEqualTo(7);
        assertThat(write(1, 0, "x")).isTrue();
        assertThat(memory.fetches).hasSize(1);
    }

    @Test
    void aFetchFromBeforeAResetIsIgnored() {
        memory.holdFetches = true;
        load(0);
        cache.reset(REGIONS);
        memory.fetchedValue = 7;
        load(0);

        memory.fetches.getFirst().run();
        assertThat(load(0).isPresent()).isFalse();
        memory.fetches.getLast().run();
        assertThat(load(0).value()).isEqualTo(7);
    }

    @Test
    void aSeededWordIsNeverFetched() {
        cache.seed(1, 8, 42);
        assertThat(load(8).value()).isEqualTo(42);
        assertThat(memory.fetches).isEmpty();
    }

    @Test
    void aRegionIsFoundByItsWholeGeneration() {
        assertThat(cache.region(1 + RegionShape.SLOTS)).isNull();
        assertThat(cache.region(2).shape()).isEqualTo(REGIONS.get(1));
        assertThat(cache.usedRegions()).containsExactly(cache.region(2));
    }

    @Test
    void aCacheFullOfWordsPublishesEachAndThenEmpties() {
        List<Publish> expected = new ArrayList<>();
        for (long i = 0; i < WordCache.MAX_WORDS; i++) {
            assertThat(cache.isFull()).isFalse();
            load(i << 27).store(i);
            expected.add(new Publish(1, i << 27, i));
        }
        assertThat(cache.isFull()).isTrue();
        assertThat(expected).allMatch(each -> load(each.offset()).value() == each.value());
        commit(false);

        assertThat(memory.publishes).isEqualTo(expected);
        assertThat(cache.isFull()).isFalse();
    }

    @Test
    void aCombinerFullOfWritesSendsThemAllAndThenEmpties() {
        for (long i = 0; i < WriteCombiner.MAX_WRITES; i++) {
            assertThat(cache.isFull()).isFalse();
            write(1, i, "x");
        }
        assertThat(cache.isFull()).isTrue();
        commit(false);

        assertThat(memory.writes).containsExactly(new Write(1, 0, "x".repeat(WriteCombiner.MAX_WRITES)));
        assertThat(cache.isFull()).isFalse();
    }

    @Test
    @Timeout(value = 10, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aPayloadMayEndAtTheLargestOffset() {
        load(Long.MAX_VALUE - 15);
        assertThat(write(1, Long.MAX_VALUE - 15, "x".repeat(15))).isTrue();
        assertThat(load(Long.MAX_VALUE - 15)).isNull();
    }

    @Test
    void aLargeGroupLeavesInPartsThatGiveEachByteItsLastValueOnce() {
        Random random = new Random(1);
        char[] model = new char[12 << 20];
        for (int i = 0; i < 30; i++) {
            int length = 1 + random.nextInt(i % 5 == 0 ? 5 << 20 : 100_000);
            int offset = random.nextInt(model.length - length);
            char letter = (char) ('A' + i);
            Arrays.fill(model, offset, offset + length, letter);
            model[offset + length - 1] = '.';
            write(1, offset, String.valueOf(letter).repeat(length - 1) + ".");
        }

        char[] landed = new char[model.length];
        long total = 0;
        cache.writePayloads();
        do {
            int part = memory.writes.stream()
                    .mapToInt(write -> write.bytes().length())
                    .sum();
            assertThat(part).isLessThanOrEqualTo(DisjointRuns.PART_BYTES);
            total += part;
            memory.writes.forEach(
                    write -> write.bytes().getChars(0, write.bytes().length(), landed, (int) write.offset()));
            memory.writes.clear();
        } while (cache.writeMorePayloads());

        assertThat(Arrays.mismatch(landed, model)).isEqualTo(-1);
        assertThat(total)
                .isEqualTo(
                        new String(model).chars().filter(letter -> letter != 0).count());
        assertThat(total).isGreaterThan(2L * DisjointRuns.PART_BYTES);
        cache.close();
    }

    @Test
    void aLargeWriteThatOverlapsNoOtherIsSentFromItsSource() {
        int large = DisjointRuns.LARGE_BYTES;
        List<MemorySegment> sources = new ArrayList<>();
        memory.sources = sources::add;
        write(1, 1 + large, "x".repeat(large));
        write(1, 1, "x".repeat(large));
        write(2, 1, "x".repeat(large));
        write(1, 0, "x");
        write(1, 1 + 2 * large, "x");
        commit(false);

        assertThat(sources).extracting(MemorySegment::isNative).containsExactly(false, false, false, true, true);
    }

    @Test
    void largeAndSmallWritesThatTouchOrOverlapGiveEachByteItsLastValueOnce() {
        int large = DisjointRuns.LARGE_BYTES;
        for (int seed = 0; seed < 60; seed++) {
            Random random = new Random(seed);
            char[] model = new char[6 * large + 4];
            for (char letter = 'a'; letter < 'g'; letter++) {
                int offset = large * random.nextInt(6) + random.nextInt(2);
                int length = (random.nextBoolean() ? large : 0) + random.nextInt(3);
                Arrays.fill(model, offset, offset + length, letter);
                write(1, offset, String.valueOf(letter).repeat(length));
            }
            commit(false);

            char[] landed = new char[model.length];
            int total = 0;
            for (Write write : memory.writes) {
                write.bytes().getChars(0, write.bytes().length(), landed, (int) write.offset());
                total += write.bytes().length();
            }
            memory.writes.clear();
            assertThat(Arrays.mismatch(landed, model)).as("seed %d", seed).isEqualTo(-1);
            assertThat(new String(model).replace("\0", "").length())
                    .as("seed %d", seed)
                    .isEqualTo(total);
        }
    }

    @Test
    void trimmingAndClosingEachFreeTheCopyOfThePayloads() {
        List<MemorySegment> copies = new ArrayList<>();
        memory.sources = copies::add;
        for (Runnable ending : List.<Runnable>of(cache::trim, cache::close)) {
            write(1, 0, "x".repeat(100_000));
            commit(false);
            assertThat(copies.getLast().scope().isAlive()).isTrue();

            ending.run();

            assertThat(copies.getLast().scope().isAlive()).isFalse();
        }
    }

    @Test
    void trimmingKeepsTheWordsThatAreWaitedFor() {
        memory.holdFetches = true;
        memory.fetchedValue = 7;
        for (int i = 0; i < 100; i++) {
            assertThat(load(8L * i).isPresent()).isFalse();
        }

        cache.trim();

        memory.fetches.forEach(Runnable::run);
        for (int i = 0; i < 100; i++) {
            assertThat(load(8L * i).value()).isEqualTo(7);
        }
        assertThat(memory.fetches).hasSize(100);
    }

    private Word load(long offset) {
        return cache.load(cache.region(1), offset);
    }

    private boolean write(int generation, long offset, String bytes) {
        CachedRegion region = cache.region(generation);
        if (!cache.prepareWrite(region, offset, bytes.length())) {
            return false;
        }
        cache.write(region, offset, segment("-" + bytes), 1, bytes.length());
        return true;
    }

    private void commit(boolean dropWords) {
        cache.writePayloads();
        assertThat(cache.writeMorePayloads()).isFalse();
        cache.writeWords();
        cache.endGroup(dropWords);
    }
}
