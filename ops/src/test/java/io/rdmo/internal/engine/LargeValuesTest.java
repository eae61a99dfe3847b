package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.request.Refusal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LargeValuesTest {
    private final Rig rig = new Rig(MemoryKind.DELAYED);
    private final Initiator out = rig.endpoint();

    @ParameterizedTest
    @ValueSource(longs = {(1L << 31) + 2, (1L << 32) + 2, 5L << 40, Long.MAX_VALUE})
    void aRegionFillsToItsLastByte(long size) {
        AppendOperands log = rig.log(size);
        rig.setTail(log, size - 4);
        out.send(append(log, "ab"), append(log, "cd"), append(log, "ef"), put(log.dataRegion(), size - 5, ">"));
        rig.crashOnceJournalled();
        rig.drain();

        assertThat(rig.read(log.dataRegion(), size - 5, 5)).isEqualTo(">abcd");
        assertThat(rig.tail(log)).isEqualTo(size);
        assertThat(out.unreported().first())
                .isEqualTo(new Refusal(Status.REGION_FULL, log.dataRegion(), size, 2, size));
    }

    @Test
    void pointersAndSlicesThatAre4GibApartStayApart() {
        int region = rig.region(1L << 34);
        AppendOperands low = new AppendOperands(region, 0, region, 8, 8);
        AppendOperands high = new AppendOperands(region, 1L << 32, region, (1L << 32) + 8, 8);
        out.send(append(low, "low"), append(high, "high"), append(low, "er"));
        rig.drain();
        assertThat(List.of(rig.appended(low), rig.appended(high))).containsExactly("lower", "high");
    }

    @Test
    @Timeout(value = 10, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aScatterMayCoverTheLastPointerOfTheLargestRegion() {
        int region = rig.region(Long.MAX_VALUE);
        AppendOperands last = new AppendOperands(region, Long.MAX_VALUE - 15, region, 0, 8);
        out.send(append(last, "a"), put(region, last.pointerOffset(), word(3) + "the end"), append(last, "b"));
        rig.drain();

        assertThat(rig.appended(last)).isEqualTo("a\0\0b");
        assertThat(rig.read(region, Long.MAX_VALUE - 7, 7)).isEqualTo("the end");
    }

    @ParameterizedTest
    @ValueSource(ints = {Limits.PAYLOAD_BYTES - 1, Limits.PAYLOAD_BYTES, Limits.PAYLOAD_BYTES + 1})
    void anAppendMayCarryUpTo8Mib(int length) {
        AppendOperands log = rig.log(length);
        out.send(append(log, "x".repeat(length)));
        assertRunsUpTo(Limits.PAYLOAD_BYTES, length, log.dataRegion());
    }

    @ParameterizedTest
    @ValueSource(ints = {Limits.PAYLOAD_BYTES - 1, Limits.PAYLOAD_BYTES, Limits.PAYLOAD_BYTES + 1})
    void aScatterMayCarryUpTo8Mib(int length) {
        int table = rig.region(length);
        out.send(scatter(entry(table, 0, "x"), entry(table, 1, "x".repeat(length - 1))));
        assertRunsUpTo(Limits.PAYLOAD_BYTES, length, table);
    }

    @ParameterizedTest
    @ValueSource(ints = {Limits.SCATTER_ENTRIES - 1, Limits.SCATTER_ENTRIES, Limits.SCATTER_ENTRIES + 1})
    void aScatterMayHaveUpTo65536Entries(int count) {
        int table = rig.region(count);
        out.send(new Call.Scatter(
                IntStream.range(0, count).mapToObj(i -> entry(table, i, "x")).toList()));
        assertRunsUpTo(Limits.SCATTER_ENTRIES, count, table);
    }

    private void assertRunsUpTo(int limit, int amount, int region) {
        rig.drain();
        Ledger.Entry answer = out.takeAnswer(1);
        boolean fits = amount <= limit;
        assertThat(answer == null ? null : answer.first()).isEqualTo(fits ? null : Refusal.tooLarge(amount, limit));
        byte[] expected = Call.bytes((fits ? "x" : "\0").repeat(amount));
        assertThat(Arrays.mismatch(rig.memory().load(region, 0, amount), expected))
                .isEqualTo(-1);
    }
}
