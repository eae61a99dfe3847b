package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static io.rdmo.internal.harness.Call.word;
import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Batches that would pass their checksum, yet hold records that no writer of this version makes. */
class MalformedRecordsTest {
    private static final long OP = BatchLayout.HEADER_BYTES;
    private static final long FLAGS = OP + 1;
    private static final long COUNT = OP + 2;
    private static final long BODY_LENGTH = OP + 4;
    private static final long ENTRY_LENGTH = OP + 8 + ScatterWriter.ENTRY_LENGTH;

    private final Rig rig = new Rig(MemoryKind.MAPPED);
    private final Initiator out = rig.endpoint();
    private final AppendOperands log = rig.log(64);

    static Stream<Named<Consumer<MemorySegment>>> brokenFraming() {
        return Stream.of(
                Named.of("an unknown flag", batch -> batch.set(I8, FLAGS, (byte) 4)),
                Named.of("operands of no earlier record", batch -> batch.set(I8, FLAGS, (byte) 2)),
                Named.of("no requests", batch -> batch.set(I8, COUNT, (byte) 0)),
                Named.of("more requests than the batch", batch -> batch.set(I8, COUNT, (byte) 4)),
                Named.of("a body past the batch", batch -> batch.set(I32, BODY_LENGTH, 1000)),
                Named.of("a body of 4 GiB", batch -> batch.set(I32, BODY_LENGTH, -1)));
    }

    @ParameterizedTest
    @MethodSource("brokenFraming")
    void brokenFramingRefusesTheRestOfItsBatchOnly(Consumer<MemorySegment> damage) {
        out.sendDamaged(List.of(append(log, "x"), append(log, "yy"), put(log.dataRegion(), 9, "z")), damage);
        out.send(append(log, "next"), FLUSH);
        rig.drain();

        assertThat(out.takeAnswer(5)).isEqualTo(new Ledger.Entry(1, 3, 3, BatchLayout.NO_OP, Refusal.MALFORMED, true));
        assertThat(rig.read(log.dataRegion(), 0, 10)).isEqualTo("next\0\0\0\0\0\0");
        assertThat(out.backlogBytes()).isZero();
    }

    static Stream<Named<Consumer<MemorySegment>>> brokenScatters() {
        return Stream.of(
                Named.of("an unknown op", batch -> batch.set(I8, OP, (byte) 200)),
                Named.of(
                        "an append too short for its operands",
                        batch -> batch.set(I8, OP, (byte) OpsTable.APPEND.code())),
                Named.of("a negative entry", batch -> batch.set(I32, ENTRY_LENGTH, -16)),
                Named.of("an entry past the body", batch -> batch.set(I32, ENTRY_LENGTH, 4)),
                Named.of("bytes left over", batch -> batch.set(I32, ENTRY_LENGTH, 2)));
    }

    @ParameterizedTest
    @MethodSource("brokenScatters")
    void aBrokenBodyRefusesItsRecordOnly(Consumer<MemorySegment> damage) {
        out.sendDamaged(List.of(put(log.dataRegion(), 4, "xyz"), append(log, "next"), FLUSH), damage);
        rig.drain();

        Ledger.Entry answer = out.takeAnswer(3);
        assertThat(answer.first()).isEqualTo(Refusal.MALFORMED);
        assertThat(answer.count()).isEqualTo(1);
        assertThat(rig.read(log.dataRegion(), 0, 8)).isEqualTo("next\0\0\0\0");
    }

    @Test
    void aRunWhosePayloadsDoNotDivideEvenlyIsRefused() {
        out.sendDamaged(List.of(append(log, "abc"), FLUSH), batch -> batch.set(I8, COUNT, (byte) 2));
        rig.drain();

        assertThat(out.unreported())
                .isEqualTo(new Ledger.Entry(1, 2, 2, OpsTable.APPEND.code(), Refusal.MALFORMED, false));
        assertThat(rig.tail(log)).isZero();
    }

    @Test
    void requestsThatTheBatchCountsButDoesNotHoldAreRefused() {
        out.sendDamaged(List.of(append(log, ""), append(log, "")), batch -> batch.set(I8, COUNT, (byte) 1));
        rig.drain();
        assertThat(out.unreported()).isEqualTo(new Ledger.Entry(2, 2, 1, BatchLayout.NO_OP, Refusal.MALFORMED, false));
    }

    @Test
    void eachAppendOfAFencedRunWaitsForTheOneBefore() {
        out.sendDamaged(List.of(append(log, "a"), append(log, "b")), batch -> batch.set(I8, FLAGS, (byte) 1));
        rig.step();
        assertThat(rig.appended(log)).isEqualTo("a");
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("ab");
    }

    @Test
    void noDamageToRecordsStopsTheEngineOrItsRecovery() {
        long seed = 20;
        System.out.println("random damage: seed " + seed);
        Random random = new Random(seed);
        List<Call> calls = List.of(
                append(log, "a"),
                append(log, "b"),
                append(log, ""),
                scatter(entry(log.pointerRegion(), 0, word(0)), entry(log.dataRegion(), 1, "cd")),
                FLUSH,
                fenced(append(log, "e")));
        for (int round = 0; round < 2000; round++) {
            out.sendDamaged(calls, batch -> {
                int value = random.nextBoolean() ? random.nextInt(4) : random.nextInt();
                batch.set(I8, random.nextLong(OP, batch.byteSize()), (byte) value);
            });
            out.send(FLUSH);
            rig.fuse().blowAfter(random.nextInt(60));
            rig.drain();
            assertThat(out.applied()).as("round %d of seed %d", round, seed).isEqualTo(out.enqueued());
            out.takeAnswer(out.enqueued());
        }
    }
}
