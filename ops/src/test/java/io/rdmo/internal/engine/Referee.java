package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.word;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.Model;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.AppendOperands;
import io.rdmo.internal.request.Cause;
import io.rdmo.internal.request.Ledger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;

/** Runs each group through the model as it is published, in the journal's order, and compares everything. */
final class Referee {
    private final Rig rig;
    private final List<Initiator> initiators;
    private final List<RegionShape> regions;
    private final Model model;
    private final Map<Long, Long> lastSequences = new HashMap<>();

    Referee(Rig rig, List<Initiator> initiators) {
        this.rig = rig;
        this.initiators = initiators;
        regions = rig.view().live();
        model = new Model(rig.view());
        rig.journal().onPublished(record -> check(GroupRecord.read(record)));
    }

    /** The owner's rewrite of a pointer, in memory and in the model. */
    void setTail(AppendOperands pointer, long value) {
        rig.setTail(pointer, value);
        model.store(pointer.pointerRegion(), pointer.pointerOffset(), word(value));
    }

    /** Takes the answer to a flush, which must name just the refusals that the initiator has not heard of. */
    void takeAnswer(Initiator initiator, long flushSequence) {
        NavigableMap<Long, Cause> expected =
                model.refusals(initiator).subMap(initiator.told(), false, flushSequence, true);
        checkReport(initiator.takeAnswer(flushSequence), expected);
    }

    /** Checks that every request has run, and that no refusal was lost or counted twice. */
    void checkDrained() {
        for (Initiator initiator : initiators) {
            assertThat(lastSequences.getOrDefault(initiator.id(), 0L)).isEqualTo(initiator.enqueued());
            assertThat(initiator.applied()).isEqualTo(initiator.enqueued());
            assertThat(initiator.backlogBytes()).isZero();
            assertThat(initiator.queue().stored().refused)
                    .isEqualTo(model.refusals(initiator).size());
            checkReport(initiator.standing(), model.refusals(initiator).tailMap(initiator.told(), false));
        }
        checkMemory();
    }

    private static void checkReport(Ledger.Entry report, NavigableMap<Long, Cause> expected) {
        if (expected.isEmpty()) {
            assertThat(report).isNull();
            return;
        }
        assertThat(report).isNotNull();
        assertThat(report.count()).isEqualTo(expected.size());
        assertThat(Map.entry(report.firstSequence(), report.first().cause())).isEqualTo(expected.firstEntry());
    }

    private void check(GroupRecord group) {
        Map<Long, Long> before = Map.copyOf(lastSequences);
        for (GroupRecord.Run run : group.runs()) {
            Initiator initiator = initiators.get((int) run.endpoint() - 1);
            for (long sequence = run.firstSequence(); sequence < run.firstSequence() + run.count(); sequence++) {
                assertThat(sequence)
                        .as("the next to run")
                        .isEqualTo(lastSequences.merge(run.endpoint(), 1L, Long::sum));
                Call call = initiator.sent(sequence).call();
                if (call instanceof Call.Fenced) {
                    assertThat(sequence - 1)
                            .as("published before a fence")
                            .isEqualTo(before.getOrDefault(run.endpoint(), 0L));
                }
                Cause cause = model.run(initiator, sequence);
                assertThat(run.status())
                        .as("the status of %s", call)
                        .isEqualTo(cause == null ? GroupRecord.APPLIED : cause.code());
            }
        }
        checkMemory();
    }

    private void checkMemory() {
        for (RegionShape region : regions) {
            int generation = region.generation();
            assertThat(rig.memory().load(generation, 0, (int) region.size()))
                    .as("region %d", generation)
                    .isEqualTo(model.bytes(generation));
        }
    }
}
