package io.rdmo.internal.cache;

import static io.rdmo.internal.cache.RecordingMemory.segment;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cache.RecordingMemory.Write;
import java.lang.foreign.MemorySegment;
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
    private final DisjointRuns runs = new DisjointRuns();

    @Test
    void aLaterWriteInsideAnEarlierOneWinsAndTheyLeaveAsOne() {
        runs.paint(1, 10, segment("aaaaaa"));
        runs.paint(1, 12, segment("bb"));
        runs.writeTo(memory);
        assertThat(memory.writes).containsExactly(new Write(1, 10, "aabbaa"));
    }

    @Test
    void writesMergeWhenTheyTouchButNotAcrossAGapOrARegion() {
        runs.paint(1, 2, segment("cd"));
        runs.paint(2, 6, segment("z"));
        runs.paint(1, 5, segment("f"));
        runs.paint(1, 0, segment("ab"));
        runs.writeTo(memory);
        assertThat(memory.writes).containsExactly(new Write(1, 0, "abcd"), new Write(1, 5, "f"), new Write(2, 6, "z"));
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
                runs.paint(region + 1, base + offset, MemorySegment.ofArray(bytes));
            }
            memory.writes.clear();
            runs.writeTo(memory);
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
