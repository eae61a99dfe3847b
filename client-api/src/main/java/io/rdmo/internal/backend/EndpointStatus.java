package io.rdmo.internal.backend;

import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.ResultTable;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.ResultFile;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An endpoint's status, read from its files, whether or not a worker runs. */
public sealed interface EndpointStatus {
    static EndpointStatus read(EndpointStore endpoint) {
        try (Counters counters = endpoint.counters()) {
            long applied = counters.appliedSequence();
            long appliedVolume = counters.appliedVolume();
            Counters.Tail tail = counters.tail();
            return new Sound(
                    endpoint.name(),
                    counters.id(),
                    // The worker may apply a batch before its writer has counted it.
                    Math.max(tail.sequence(), applied),
                    applied,
                    Math.max(0, tail.volume() - appliedVolume),
                    counters.refused(),
                    UnreportedRefusals.read(endpoint, counters),
                    tail.checkpoint() == BatchLayout.NO_CHECKPOINT ? null : tail.checkpoint(),
                    endpoint.hasWriter(),
                    counters.isPaused(),
                    endpoint.obstacle(counters).orElse(null),
                    endpoint.gaps().read());
        } catch (IOException | IllegalArgumentException e) {
            return new Damaged(endpoint.name(), Failures.explain(e));
        }
    }

    record Damaged(String name, String error) implements EndpointStatus {}

    record Sound(
            String name,
            long id,
            long enqueued,
            long applied,
            long backlogBytes,
            long refused,
            @Nullable UnreportedRefusals unreported,
            @Nullable Long checkpoint,
            boolean hasWriter,
            boolean paused,
            @Nullable String obstacle,
            List<Gap> gaps)
            implements EndpointStatus {
        public long backlog() {
            return enqueued - applied;
        }
    }

    /** The refusals that no flush has reported yet, and the first of them. */
    record UnreportedRefusals(long count, String op, long sequence, String status, String detail) {
        static @Nullable UnreportedRefusals read(EndpointStore endpoint, Counters counters) throws IOException {
            Ledger ledger = new Ledger();
            counters.readLedger(ledger);
            Ledger.Entry entry = ledger.between(counters.told(), Long.MAX_VALUE);
            if (ledger.refusedResult() != null && ledger.refusedResult().sequence() > counters.told()) {
                entry = withUncollected(entry, endpoint, counters);
            }
            return entry == null
                    ? null
                    : new UnreportedRefusals(
                            entry.count(),
                            OpsTable.nameOf(entry.op()),
                            entry.firstSequence(),
                            entry.first().status().name(),
                            entry.first().describe(endpoint.target().catalogue()::nameOf));
        }

        /** Adds the refusals that wait in results. */
        private static Ledger.@Nullable Entry withUncollected(
                Ledger.@Nullable Entry inLedger, EndpointStore endpoint, Counters counters) throws IOException {
            Ledger.Entry sum = inLedger;
            long applied = counters.appliedSequence();
            try (ResultFile file = ResultFile.open(endpoint)) {
                for (int slot = 0; file != null && slot < ResultTable.SLOTS; slot++) {
                    long sequence = file.table().claimOf(slot, applied);
                    ResultTable.Answer answer = sequence > counters.told() && sequence <= applied
                            ? file.table().answer(slot, sequence)
                            : null;
                    Ledger.Entry refused = answer == null ? null : answer.asEntry(sequence);
                    sum = refused == null ? sum : refused.with(sum);
                }
            }
            return sum;
        }

        public String describe() {
            return count + " standing, from " + op + " " + sequence + ": " + status + ": " + detail;
        }
    }
}
