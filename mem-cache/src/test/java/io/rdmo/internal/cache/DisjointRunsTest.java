package io.rdmo.internal.cache;

import static io.rdmo.internal.cache.RecordingMemory.segment;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.rdmo.internal.cache.RecordingMemory.Write;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DisjointRunsTest {
    private final RecordingMemory memory = new RecordingMemory();
    private final WriteCombiner combiner = new WriteCombiner(memory);

    private void stage(int generation, long offset, MemorySegment bytes) {
        combiner.add(generation, offset, bytes, 0, (int) bytes.byteSize());
    }

    @Test
    void aLaterWriteInsideAnEarlierOneWinsAndTheyLeaveAsOne() {
        stage(1, 10, segment("aaaaaa"));
        stage(1, 12, segment("bb"));
        combiner.writeBack();
        assertThat(memory.writes).containsExactly(new Write(1, 10, "aabbaa"));
    }

    @Test
    void writesMergeWhenTheyTouchButNotAcrossAGapOrARegion() {
        stage(1, 2, segment("cd"));
        stage(2, 6, segment("z"));
        stage(1, 5, segment("f"));
        stage(1, 0, segment("ab"));
        combiner.writeBack();
        assertThat(memory.writes).containsExactly(new Write(1, 0, "abcd"), new Write(1, 5, "f"), new Write(2, 6, "z"));
    }

    @ParameterizedTest(name = "in a recovery: {0}")
    @ValueSource(booleans = {false, true})
    void aWriteThatIsStillUnderWayOutlivesItsBatch(boolean recovers) {
        List<MemorySegment> underWay = new ArrayList<>();
        memory.sources = underWay::add;
        try (Arena queueFile = Arena.ofConfined()) {
            stage(1, 0, queueFile.allocateFrom("kept"));
            if (recovers) {
                combiner.writeBackLastValues();
            } else {
                combiner.writeBack();
            }
        }
        assertThat(underWay).map(source -> source.getString(0)).containsExactly("kept");
    }

    @Test
    void scatteredWritesAllocateNothingOnceWarm() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        MemorySegment bytes = segment("12345678");
        memory.sources = _ -> {};
        int writes = 10_000;
        long allocated = 0;
        for (int round = 0; round < 2; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (long i = 0; i < writes; i++) {
                stage(1, i * 7919 % 100_003, bytes);
            }
            combiner.writeBack();
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertThat(allocated).isLessThan(writes);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, (1L << 32) - 32, Long.MAX_VALUE - 64})
    void randomWritesLeaveAsTheLongestRunsOfAByteArray(long base) {
        long seed = base + 1;
        System.out.println("random runs: seed " + seed);
        Random random = new Random(seed);
        for (int round = 0; round < 500; round++) {
            byte[][] model = new byte[2][64];
            for (int left = random.nextInt(20); left > 0; left--) {
                int region = random.nextInt(2);
                int offset = random.nextInt(64);
                byte[] bytes = new byte[random.nextInt(1, Math.min(16, 64 - offset) + 1)];
                for (int i = 0; i < bytes.length; i++) {
                    bytes[i] = (byte) random.nextInt('a', 'z');
                }
                System.arraycopy(bytes, 0, model[region], offset, bytes.length);
                stage(region + 1, base + offset, MemorySegment.ofArray(bytes));
            }
            memory.writes.clear();
            combiner.writeBack();
            assertThat(memory.writes).as("round %d of seed %d", round, seed).isEqualTo(runsOf(model, base));
        }
    }

    private static List<Write> runsOf(byte[][] model, long base) {
        List<Write> expected = new ArrayList<>();
        for (int region = 0; region < model.length; region++) {
            Matcher run = Pattern.compile("[a-z]+").matcher(new String(model[region], ISO_8859_1));
            while (run.find()) {
                expected.add(new Write(region + 1, base + run.start(), run.group()));
            }
        }
        return expected;
    }
}
