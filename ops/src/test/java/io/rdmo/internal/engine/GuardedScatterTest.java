package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.guarded;
import static io.rdmo.internal.harness.Call.word;
import static io.rdmo.internal.memory.Layouts.I32;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@OnBothMemories
class GuardedScatterTest {
    private static final int ROWS = 200;

    private final Rig rig;
    private final int table;
    private final Initiator out;

    GuardedScatterTest(MemoryKind kind) {
        rig = new Rig(kind);
        table = rig.region(ROWS * 16);
        out = rig.endpoint();
    }

    @Test
    void theGuardIsOddBeforeTheRowIsWrittenAndEvenOnlyAfter() {
        List<String> seen = new ArrayList<>();
        rig.memory().observe((_, _, _) -> seen.add(rig.word(table, 0) + rig.read(table, 8, 1)));
        out.send(guarded(table, 0, entry(table, 8, "a")));
        rig.drain();
        assertThat(seen).containsExactly("1\0", "1a", "2a");
    }

    @Test
    void aGuardThatWasLeftOddOrIsAtItsLargestEndsEven() {
        rig.setWord(table, 0, 7);
        rig.setWord(table, 8, Long.MAX_VALUE - 1);
        out.send(guarded(table, 0), guarded(table, 8));
        rig.drain();
        assertThat(rig.read(table, 0, 16)).isEqualTo(word(8) + word(Long.MIN_VALUE));
    }

    @Test
    void anEntryOverItsOwnGuardRefusesTheWholeScatter() {
        for (int offset = 7; offset < 16; offset++) {
            out.send(guarded(table, 8, entry(table, 0, "x"), entry(table, offset, "yy")), FLUSH);
            rig.drain();
            assertThat(out.takeAnswer(out.enqueued()).first())
                    .isEqualTo(new Refusal(Status.OVERLAPS_POINTER, table, offset, 2, 8));
        }
        assertThat(rig.read(table, 0, 24)).isEqualTo("\0".repeat(24));
    }

    @Test
    void entriesMayTouchTheirGuardOrLieAtItsOffsetElsewhere() {
        int other = rig.region(16);
        out.send(guarded(
                table, 8, entry(table, 7, "a"), entry(table, 12, ""), entry(table, 16, "b"), entry(other, 8, "c")));
        rig.drain();
        assertThat(rig.read(table, 7, 10) + rig.read(other, 8, 1)).isEqualTo("a" + word(2) + "bc");
    }

    @Test
    void twoScattersThatCoverEachOthersGuardsBothRun() {
        Initiator other = rig.endpoint();
        out.send(guarded(table, 0, entry(table, 8, word(10))));
        other.send(guarded(table, 8, entry(table, 0, word(20))));
        rig.drain();
        assertThat(rig.read(table, 0, 16)).isIn(word(20) + word(12), word(22) + word(10));
    }

    @Test
    void aGuardWithALengthIsMalformed() {
        out.sendDamaged(
                List.of(guarded(table, 0, entry(table, 8, "a"))),
                batch -> batch.set(I32, BatchLayout.HEADER_BYTES + 8 + ScatterWriter.ENTRY_LENGTH, 1));
        rig.drain();
        assertThat(out.unreported().first()).isEqualTo(Refusal.MALFORMED);
        assertThat(rig.read(table, 0, 16)).isEqualTo("\0".repeat(16));
    }

    @Test
    void cachedGuardsThatLieAmongTheirRowsShareOneGroup() {
        out.send(everyRow("old"));
        rig.drain();
        out.send(everyRow("new"));
        rig.drain();
        assertThat(Journalled.requestsByGroup(rig)).endsWith((long) ROWS);
        assertThat(rig.read(table, 0, ROWS * 16)).isEqualTo((word(4) + "new  row").repeat(ROWS));
    }

    /** In an order that puts most guards between rows that are staged already. */
    private List<Call> everyRow(String name) {
        return IntStream.range(0, ROWS)
                .map(i -> i * 77 % ROWS * 16)
                .mapToObj(guard -> guarded(table, guard, entry(table, guard + 8L, name + "  row")))
                .toList();
    }
}
