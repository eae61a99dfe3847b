package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.entry;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.scatter;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.FakeRegions;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Refusal;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnBothMemories
class RefusalsTest {
    private final Rig rig;
    private final Initiator out;
    private final int tails;
    private final int data;
    private final AppendOperands log;

    RefusalsTest(MemoryKind kind) {
        rig = new Rig(kind);
        out = rig.endpoint();
        tails = rig.region(32);
        data = rig.region(32);
        log = new AppendOperands(tails, 0, data, 0, 32);
    }

    @Test
    void aRegionThatWasNeverMadeOrWasDroppedIsUnknown() {
        int dropped = rig.region(8);
        rig.drop(dropped);
        for (int generation : new int[] {dropped, 99, 0, -1, data + RegionShape.SLOTS}) {
            Refusal unknown = Refusal.unknownRegion(generation);
            assertRefused(scatter(entry(data, 0, "x"), entry(generation, 0, "x")), unknown);
            assertRefused(append(new AppendOperands(generation, 0, data, 0, 8), "x"), unknown);
            assertRefused(append(new AppendOperands(tails, 0, generation, 0, 8), "x"), unknown);
        }
    }

    @Test
    void aRegionThatWasMadeAgainIsStale() {
        int old = rig.region(8);
        int fresh = rig.replace(old, 8);
        Refusal stale = new Refusal(Status.STALE_REGION, old, 0, 0, 0);

        assertRefused(put(old, 0, "x"), stale);
        assertRefused(append(new AppendOperands(old, 0, data, 0, 8), "x"), stale);
        assertThat(rig.word(fresh, 0)).isZero();
    }

    @Test
    void aRegionNewerThanTheWorkersViewIsWaitedFor() {
        FakeRegions old = new FakeRegions(rig.view().live(), Set.of(), data + 1);
        int fresh = rig.region(8);
        rig.engine().setRegions(old);
        Initiator other = rig.endpoint();
        out.send(put(fresh, 0, "new"));
        other.send(append(log, "old"));
        rig.drain();
        assertThat(out.applied()).isZero();
        assertThat(rig.appended(log)).isEqualTo("old");

        rig.engine().setRegions(rig.view());
        rig.drain();
        assertThat(rig.read(fresh, 0, 3)).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE, -8, 32, 1L << 32, Long.MAX_VALUE - 7, Long.MAX_VALUE})
    void anEntryPointerOrSliceOutsideItsRegionIsOutOfBounds(long offset) {
        assertRefused(put(data, offset, "12345678"), new Refusal(Status.OUT_OF_BOUNDS, data, offset, 8, 32));
        assertRefused(
                append(new AppendOperands(tails, offset, data, 0, 32), "x"),
                new Refusal(Status.OUT_OF_BOUNDS, tails, offset, 8, 32));
        assertRefused(
                append(new AppendOperands(tails, 0, data, offset, 8), "x"),
                new Refusal(Status.OUT_OF_BOUNDS, data, offset, 8, 32));
        assertRefused(
                append(new AppendOperands(tails, 0, data, 1, offset), "x"),
                new Refusal(Status.OUT_OF_BOUNDS, data, 1, offset, 32));
    }

    @Test
    void aPointerOffAMultipleOfEightIsMisaligned() {
        assertRefused(
                append(new AppendOperands(tails, 4, data, 0, 32), "x"),
                new Refusal(Status.MISALIGNED, tails, 4, 8, 32));
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE, -1, 31, 33, 1L << 32, Long.MAX_VALUE})
    void aPointerThatLeavesNoRoomMakesTheRegionFull(long tail) {
        rig.setTail(log, tail);
        assertRefused(append(log, "xy"), new Refusal(Status.REGION_FULL, data, tail, 2, 32));
    }

    @ParameterizedTest
    @ValueSource(longs = {7, 8, 15})
    void anAppendThatTouchesItsOwnPointerIsRefused(long tail) {
        AppendOperands inside = new AppendOperands(data, 8, data, 0, 32);
        rig.setTail(inside, tail);
        assertRefused(append(inside, "xy"), new Refusal(Status.OVERLAPS_POINTER, data, tail, 2, 8));
    }

    @Test
    void aRunOfAppendsStopsJustShortOfItsOwnPointer() {
        AppendOperands inside = new AppendOperands(data, 8, data, 0, 32);
        out.send(append(inside, "abcd"), append(inside, "efgh"), append(inside, "ijkl"));
        rig.drain();

        assertThat(rig.appended(inside)).isEqualTo("abcdefgh");
        assertThat(out.unreported().first().status()).isEqualTo(Status.OVERLAPS_POINTER);
    }

    @Test
    void aRingIsTheWrongKindForAnEntryAPointerOrASlice() {
        int ring = rig.region(64, RegionShape.Kind.RING);
        Refusal wrongKind = new Refusal(Status.WRONG_KIND, ring, 0, 8, 64);

        assertRefused(put(ring, 0, "12345678"), wrongKind);
        assertRefused(append(new AppendOperands(ring, 0, data, 0, 8), "x"), wrongKind);
        assertRefused(append(new AppendOperands(tails, 0, ring, 0, 8), "x"), wrongKind);
        assertThat(rig.word(ring, 0)).isZero();
    }

    @Test
    void eachSliceCountsFromItsBaseAndEndsAtItsCapacity() {
        AppendOperands low = new AppendOperands(tails, 0, data, 4, 4);
        AppendOperands high = new AppendOperands(tails, 8, data, 8, 4);
        out.send(append(high, "XY"), append(low, "ab"), append(low, "cd"), append(low, "ef"), append(low, "gh"));
        out.send(append(low, ""), append(high, "Z"), FLUSH);
        rig.drain();

        assertThat(rig.read(data, 3, 9)).isEqualTo("\0abcdXYZ\0");
        assertThat(rig.read(tails, 0, 16)).isEqualTo(word(4) + word(3));
        assertThat(out.takeAnswer(8))
                .isEqualTo(new Ledger.Entry(
                        4, 5, 2, OpsTable.APPEND.code(), new Refusal(Status.REGION_FULL, data, 4, 2, 4), true));
    }

    @Test
    void aFenceBreaksAfterARefusalWhileUnfencedRequestsGoOn() {
        out.send(put(99, 0, "row"), fenced(put(tails, 8, "done")), append(log, "on"), FLUSH);
        rig.drain();

        assertThat(rig.word(tails, 8)).isZero();
        assertThat(rig.appended(log)).isEqualTo("on");
        assertThat(out.takeAnswer(4))
                .isEqualTo(new Ledger.Entry(1, 2, 2, OpsTable.SCATTER.code(), Refusal.unknownRegion(99), true));
    }

    @Test
    void aFenceEnqueuedBeforeTheAnswerWasTakenBreaks() {
        out.send(append(log, "ok"), put(99, 0, "row"), FLUSH);
        rig.drain();
        out.send(fenced(append(log, "done")));
        assertThat(out.takeAnswer(3).count()).isEqualTo(1);
        out.send(FLUSH);
        rig.drain();

        assertThat(out.takeAnswer(5).first()).isEqualTo(Refusal.fenceBroken(2));
        assertThat(rig.appended(log)).isEqualTo("ok");
    }

    @Test
    void aFenceEnqueuedAfterTheAnswerWasTakenHolds() {
        out.send(put(99, 0, "row"), FLUSH);
        rig.drain();
        assertThat(out.takeAnswer(2).count()).isEqualTo(1);
        out.send(fenced(append(log, "done")), FLUSH);
        rig.drain();

        assertThat(out.takeAnswer(4)).isNull();
        assertThat(rig.appended(log)).isEqualTo("done");
        assertThat(out.queue().stored().refused).isEqualTo(1);
    }

    @Test
    void oneEndpointsRefusalBreaksNoOthersFence() {
        out.send(put(99, 0, "row"));
        rig.drain();
        rig.endpoint().send(fenced(append(log, "done")));
        rig.drain();
        assertThat(rig.appended(log)).isEqualTo("done");
    }

    /** Checks the flush's whole answer, and that no byte changed. */
    private void assertRefused(Call call, Refusal expected) {
        String before = rig.read(tails, 0, 32) + rig.read(data, 0, 32);
        out.send(call, FLUSH);
        rig.drain();

        long sequence = out.enqueued() - 1;
        int op = call instanceof Call.Append ? OpsTable.APPEND.code() : OpsTable.SCATTER.code();
        assertThat(out.takeAnswer(sequence + 1)).isEqualTo(new Ledger.Entry(sequence, sequence, 1, op, expected, true));
        assertThat(rig.read(tails, 0, 32) + rig.read(data, 0, 32)).isEqualTo(before);
    }
}
