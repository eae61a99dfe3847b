package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A worker of another version may take over a memo, so each part's bytes are pinned. */
class MemoLayoutTest {
    private static MemorySegment memory(int bytes) {
        return Arena.ofAuto().allocate(bytes, Long.BYTES);
    }

    private static String hex(MemorySegment memo, long offset, long length) {
        return HexFormat.of().formatHex(memo.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE));
    }

    private static long fingerprint(String line) {
        String[] arguments = line.split(" ", -1);
        int[] ends = Stream.of(arguments).mapToInt(String::length).toArray();
        Arrays.parallelPrefix(ends, Integer::sum);
        Command command = new Command(String.join("", arguments).getBytes(US_ASCII), ends, 0, 0);
        return new Write(command, Verb.named(arguments[0]), new Words()).fingerprint(new CRC32C(), new CRC32());
    }

    @Test
    void theWindowsBytesArePinned() {
        MemorySegment memo = memory(Window.BYTES);
        Window window = new Window(memo);
        window.put(1, fingerprint("RDMO.PUSH t/e 1 ring a"));
        window.put(2, fingerprint("RDMO.ADD t/e 2 words 0 1 --if words 8 2 --result --fence"));
        window.setOutcome(2, new Window.Outcome(Status.CONDITION_FAILED, 9));
        window.put(3, fingerprint("RDMO.APPEND t/e 3 words 0 data a --slice 0 8 --writer w"));
        window.put(4, fingerprint("RDMO.SCATTER t/e 4 data 0 a --guard words 0"));

        assertThat(hex(memo, 24, 96))
                .isEqualTo("5174d1e2bc99becb000000000000000000000000e9d5f987"
                        + "b1b7413fb79f902509000000000000000c000000c5f8d4d3"
                        + "c7843de4c36df9dc00000000000000000000000085398c57"
                        + "358f006e2a4e7b72000000000000000000000000f5ae08e0");
        assertThat(Window.BYTES).isEqualTo(1_671_168);
        assertThat(Status.values())
                .as("stored as ordinals")
                .extracting(Status::name)
                .startsWith(
                        "UNKNOWN_REGION",
                        "STALE_REGION",
                        "OUT_OF_BOUNDS",
                        "MISALIGNED",
                        "REGION_FULL",
                        "OVERLAPS_POINTER",
                        "WRONG_KIND",
                        "TOO_LARGE",
                        "FENCE_BROKEN",
                        "MALFORMED",
                        "CONDITION_FAILED");
    }

    @Test
    void aDamagedEntryIsForgottenAndNeverGivesAnotherAnswer() {
        MemorySegment memo = memory(Window.BYTES);
        Window window = new Window(memo);
        window.put(1, 77);
        window.setOutcome(1, new Window.Outcome(null, 5));
        for (int bit = 0; bit < 24 * Byte.SIZE; bit++) {
            byte whole = memo.get(ValueLayout.JAVA_BYTE, 24 + bit / 8);
            memo.set(ValueLayout.JAVA_BYTE, 24 + bit / 8, (byte) (whole ^ (1 << (bit % 8))));
            assertThat(window.match(1, 77)).as("bit %d", bit).isEqualTo(Window.Match.FORGOTTEN);
            assertThat(window.outcome(1)).isNull();
            memo.set(ValueLayout.JAVA_BYTE, 24 + bit / 8, whole);
        }
        assertThat(window.outcome(1)).isEqualTo(new Window.Outcome(null, 5));
    }

    @Test
    void anchorsGiveEachSequenceItsNumberOrNoneWhateverBatchesWereNotEnqueued() {
        MemorySegment memo = memory(Anchors.BYTES);
        Anchors anchors = new Anchors(memo);
        Random random = new Random(1);
        List<Long> numbers = new ArrayList<>(List.of(0L));
        long last = 0;
        for (int batch = 0; batch < 2000; batch++) {
            anchors.note(last + 1, numbers.size());
            for (int left = random.nextInt(3); left > 0; left--) {
                numbers.add(++last);
            }
            if (random.nextBoolean()) {
                numbers.add(0L);
            }
            for (int sequence = 1; sequence < numbers.size(); sequence += 1 + random.nextInt(40)) {
                long found = anchors.numberOf(sequence, last);
                boolean mayBeForgotten = sequence < numbers.size() - 400 && found == 0;
                assertThat(found).isEqualTo(mayBeForgotten ? 0 : numbers.get(sequence));
            }
        }
        new Anchors(memo.fill((byte) 0)).note(2, 3);
        assertThat(hex(memo, 0, 24)).isEqualTo("010000000000000002000000000000000300000000000000");
    }

    @Test
    void theRefusalsBytesArePinned() {
        MemorySegment memo = memory(RefusalLog.BYTES);
        new RefusalLog(memo, 0).add(2, 3, 1, "AB", "c");
        assertThat(hex(memo, 0, 16) + hex(memo, 16 + 8192, 40))
                .isEqualTo("010000000000000000000000000000002e0570b101000000"
                        + "0200000000000000030000000000000001000000000000000002004142010063");
        assertThat(new RefusalLog(memo, 3).report(RefusalLog.UNSEEN, 3)).hasMessage("REFUSED AB number=2 count=1 c");
    }

    @Test
    void aFlushThatIsAnsweredLateStillReportsARefusalThatAnotherConnectionHasSeen() {
        RefusalLog log = new RefusalLog(memory(RefusalLog.BYTES), 0);
        log.add(2, 3, 1, "AB", "c");
        assertThat(log.report(RefusalLog.UNSEEN, 3)).isNotNull();
        log.markSeen();

        assertThat(log.report(RefusalLog.UNSEEN, 2)).hasMessageStartingWith("REFUSED AB number=2 ");
        assertThat(log.report(RefusalLog.UNSEEN, 1)).isNull();
        assertThat(log.report(RefusalLog.UNSEEN, 4)).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRefusalThatAKillOrDamageMayHaveLostIsNotHidden(boolean isDamage) {
        MemorySegment memo = memory(RefusalLog.BYTES);
        RefusalLog log = new RefusalLog(memo, 0);
        if (isDamage) {
            log.add(2, 3, 1, "AB", "c");
            memo.set(ValueLayout.JAVA_BYTE, 16 + 8192 + 9, (byte) 1);
        } else {
            log.setTaking(true);
        }
        assertThat(new RefusalLog(memo, 3).report(RefusalLog.UNSEEN, 3)).hasMessageStartingWith("REFUSED UNRECORDED");
    }
}
