package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static io.rdmo.internal.harness.Call.fenced;
import static io.rdmo.internal.harness.Call.put;
import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.FakeRegions;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.ops.AppendOperands;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What an engine tells its meter. */
class MeterTest implements Meter {
    private final List<String> heard = new ArrayList<>();
    private Rig rig;
    private Initiator out;
    private AppendOperands log;

    private void start(MemoryKind kind) {
        rig = new Rig(kind);
        rig.setMeter(this);
        out = rig.endpoint();
        log = rig.log(4096);
    }

    @Override
    public void applies(long requests) {
        heard.add("applies " + requests);
    }

    @Override
    public void stalls(Stall before, Stall now) {
        heard.add(before + " to " + now);
    }

    @Override
    public void commitEnds(int wordHits, int wordMisses) {
        heard.add(wordHits + " hit, " + wordMisses + " missed");
    }

    @Test
    void aThousandRequestsAreToldAsOneRun() {
        start(MemoryKind.MAPPED);
        out.send(Collections.nCopies(1000, append(log, "a")).toArray(Call[]::new));
        rig.drain();

        assertThat(heard).containsExactly("applies 1000", "0 hit, 1 missed");
    }

    @Test
    void aWordIsAHitUntilAFlushDropsIt() {
        start(MemoryKind.MAPPED);
        out.send(append(log, "a"), fenced(append(log, "b")), FLUSH);
        rig.drain();
        out.send(append(log, "c"));
        rig.drain();

        assertThat(heard)
                .filteredOn(line -> !line.startsWith("applies"))
                .containsExactly(
                        "null to FENCE", "0 hit, 1 missed", "FENCE to null", "1 hit, 0 missed", "0 hit, 1 missed");
    }

    @Test
    void aFetchStallsUntilItArrives() {
        start(MemoryKind.DELAYED);
        rig.delayed().holdFetches(log.pointerRegion(), 0);
        out.send(append(log, "a"));
        rig.drain();
        assertThat(heard).containsExactly("null to WORD");

        rig.delayed().release();
        rig.drain();
        assertThat(heard).containsExactly("null to WORD", "WORD to null", "applies 1", "0 hit, 1 missed");
    }

    @Test
    void anAppendThroughAPointerThatWasJustWrittenWaitsForTheOverlap() {
        start(MemoryKind.MAPPED);
        out.send(put(log.pointerRegion(), 0, word(8)), append(log, "a"));
        rig.drain();

        assertThat(heard)
                .filteredOn(line -> line.contains(" to "))
                .containsExactly("null to OVERLAP", "OVERLAP to null");
    }

    @Test
    void aRegionThatTheEngineLacksStallsUntilAPause() {
        start(MemoryKind.MAPPED);
        FakeRegions old = new FakeRegions(rig.view().live(), Set.of(), log.dataRegion() + 1);
        int newer = rig.region(8);
        rig.engine().setRegions(old);
        out.send(put(newer, 0, "a"));
        rig.drain();
        rig.engine().setPaused(true);

        assertThat(heard).containsExactly("null to REGION", "REGION to null");
    }
}
