package io.rdmo.it.readers;

import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.HEAD;
import static io.rdmo.internal.memory.RingLayout.SKIP;
import static io.rdmo.internal.memory.RingLayout.TAIL;
import static io.rdmo.internal.memory.RingLayout.frame;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.RingReader;
import io.rdmo.UnavailableException;
import io.rdmo.internal.memory.RingLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DamagedRingTest extends Fixture {
    @ParameterizedTest
    @EnumSource
    void aDamagedHeaderIsRefusedAndLeavesNoLockBehind(Language language) throws Exception {
        push("one", "two");
        sandbox.stopWorker();
        Driver reader = start(language);
        long[][] faults = {
            {0, 0},
            {RingLayout.CAPACITY, 0},
            {RingLayout.CAPACITY, CAPACITY - 16},
            {RingLayout.CAPACITY, CAPACITY + 16},
            {RingLayout.CAPACITY, -16},
            {HEAD, 4},
            {HEAD, 40},
            {HEAD, -8},
            {TAIL, 33},
            {TAIL, CAPACITY + 8},
            {TAIL, Long.MIN_VALUE}
        };

        for (long[] fault : faults) {
            long sound = poke(ring, fault[0], fault[1]);
            assertThat(reader.ask("open", ring.path().orElseThrow()))
                    .as(Arrays.toString(fault))
                    .startsWith("damaged");
            poke(ring, fault[0], sound);
        }
        poke(ring, 8, 3);
        assertThat(reader.ask("open", ring.path().orElseThrow()))
                .startsWith("unsupported")
                .contains("reads versions 1 and 2");
        poke(ring, 8, 1);

        assertThat(reader.ask("open", ring.path().orElseThrow())).isEqualTo(openedAt(0));
    }

    @ParameterizedTest
    @EnumSource
    void aFileThatIsShortOrMissingIsRefused(Language language) throws Exception {
        Driver reader = start(language);
        Path file = sandbox.file("short");
        assertThat(reader.ask("open", file)).startsWith("system").contains("No such file");

        for (int size : new int[] {8, 256, 511}) {
            Files.write(file, Arrays.copyOf(Files.readAllBytes(ring.path().orElseThrow()), size));
            assertThat(reader.ask("open", file)).startsWith("damaged").contains("is not an rdmo ring");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aDamagedFrameIsReportedAndTheReaderStaysBeforeIt(Language language) throws Exception {
        push("one", "two");
        Driver reader = readerAt(0, language);
        assertThat(reader.ask("next", 0)).isEqualTo(line(16, "one"));
        long sound = peek(ring, DATA + 16);

        for (long frame : new long[] {0, frame(0, 3), frame(outId, 9), frame(outId, 0xffffff), SKIP, SKIP - 1}) {
            poke(ring, DATA + 16, frame);
            assertThat(reader.ask("next", LONG_MILLIS)).as("frame %x", frame).startsWith("damaged");
            assertThat(reader.ask("release-to", 32)).as("frame %x", frame).startsWith("damaged");
        }

        poke(ring, DATA + 16, sound);
        assertThat(reader.ask("next", 0)).isEqualTo(line(32, "two"));
    }

    @ParameterizedTest
    @EnumSource
    void aRecordBelowTheTailCannotRunOverTheEndOfTheRing(Language language) throws Exception {
        sandbox.stopWorker();
        poke(ring, HEAD, CAPACITY - 8);
        poke(ring, TAIL, CAPACITY + 64);
        Driver reader = readerAt(CAPACITY - 8, language);

        poke(ring, DATA + CAPACITY - 8, frame(outId, 1));
        assertThat(reader.ask("next", 0)).startsWith("damaged");

        poke(ring, DATA + CAPACITY - 8, SKIP);
        poke(ring, DATA, SKIP);
        assertThat(reader.ask("next", 0)).startsWith("damaged");

        poke(ring, DATA, frame(outId, 0));
        assertThat(reader.ask("next", 0)).isEqualTo(line(CAPACITY + 8, ""));
    }

    @ParameterizedTest
    @EnumSource
    void aTailThatGoesBackOrLapsTheHeadIsDamageAndRepeatsNoRecord(Language language) throws Exception {
        String filler = "x".repeat(120);
        push(filler, filler);
        sandbox.stopWorker();
        Driver reader = readerAt(0, language);
        assertThat(reader.ask("next", 0)).isEqualTo(line(128, filler));
        assertThat(reader.ask("next", 0)).isEqualTo(line(256, filler));

        for (long tail : new long[] {128, 384, 1L << 40, -8}) {
            poke(ring, TAIL, tail);
            assertThat(reader.ask("next", 0)).as("tail %d", tail).startsWith("damaged");
        }
    }

    @Test
    void theJavaReaderAlsoRepeatsNoRecordForSuchATail() throws Exception {
        push("x".repeat(120), "x".repeat(120));
        sandbox.stopWorker();
        try (RingReader reader = ring.reader()) {
            assertThat(reader.next()).isTrue();
            assertThat(reader.next()).isTrue();

            for (long tail : new long[] {128, 384, 1L << 40, -8}) {
                poke(ring, TAIL, tail);
                assertThatThrownBy(reader::next, "tail %d", tail)
                        .isInstanceOf(UnavailableException.class)
                        .hasMessageContaining("is damaged");
            }
        }
    }
}
