package io.rdmo.internal.history;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.ResultFile;
import java.io.IOException;

/** Copies an endpoint's outstanding results. A free slot still holds its last answer, so the file is not copied whole. */
final class ExportedResults {
    private ExportedResults() {}

    /**
     * @param tail the last sequence that the copy's queue is known to have
     * @param isExact false if the queue may have later sequences, whose claims its next writer then sorts out
     */
    static void copy(EndpointStore from, EndpointStore to, long tail, boolean isExact) throws IOException {
        try (ResultFile original = ResultFile.open(from);
                ResultFile copy = original == null ? null : ResultFile.create(to)) {
            if (original == null || copy == null) {
                return;
            }
            for (int slot = 0; slot < ResultTable.SLOTS; slot++) {
                long claim = original.table().claimOf(slot, tail);
                if (claim != ResultTable.FREE && (claim <= tail || !isExact)) {
                    // A damaged claim stays damaged, so the copy's writer repairs it as the original's would.
                    copy.table().claim(slot, claim);
                    copyAnswer(original.table(), copy.table(), slot, claim);
                }
            }
            Faults.surface();
        }
    }

    /** A request that is pending in the copy gets its answer again when it runs there. */
    private static void copyAnswer(ResultTable from, ResultTable to, int slot, long sequence) {
        ResultTable.Answer answer = from.answer(slot, sequence);
        if (answer != null && answer.refusal() != null) {
            to.refused(slot, sequence, answer.op(), answer.refusal());
        } else if (answer != null) {
            to.applied(slot, sequence, answer.value());
        }
    }
}
