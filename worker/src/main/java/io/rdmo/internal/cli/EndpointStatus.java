package io.rdmo.internal.cli;

import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gaps.Gap;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an endpoint's files say of it, whether or not a worker runs. */
sealed interface EndpointStatus {
    JsonObject json();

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
                    Standing.read(endpoint, counters),
                    tail.checkpoint() == BatchLayout.NO_CHECKPOINT ? null : tail.checkpoint(),
                    endpoint.hasWriter(),
                    counters.isPaused(),
                    endpoint.obstacle(counters).orElse(null),
                    endpoint.gaps().read());
        } catch (IOException | IllegalArgumentException e) {
            return new Damaged(endpoint.name(), Disk.explain(e));
        }
    }

    record Damaged(String name, String error) implements EndpointStatus {
        @Override
        public JsonObject json() {
            return new JsonObject().with("name", name).with("error", error);
        }
    }

    record Sound(
            String name,
            long id,
            long enqueued,
            long applied,
            long backlogBytes,
            long refused,
            @Nullable Standing standing,
            @Nullable Long checkpoint,
            boolean hasWriter,
            boolean paused,
            @Nullable String obstacle,
            List<Gap> gaps)
            implements EndpointStatus {
        static JsonObject json(Gap gap) {
            boolean losesRequests = gap.lastSequence() >= gap.firstSequence();
            return new JsonObject()
                    .with("time", Instant.ofEpochMilli(gap.timeMillis()).toString())
                    .with("first", losesRequests ? gap.firstSequence() : null)
                    .with("last", losesRequests ? gap.lastSequence() : null)
                    .with("detail", gap.detail());
        }

        long backlog() {
            return enqueued - applied;
        }

        @Override
        public JsonObject json() {
            return new JsonObject()
                    .with("name", name)
                    .with("id", id)
                    .with("enqueued", enqueued)
                    .with("applied", applied)
                    .with("backlog", backlog())
                    .with("backlog_bytes", backlogBytes)
                    .with("refused", refused)
                    .with("standing", standing == null ? null : standing.json())
                    .with("checkpoint", checkpoint)
                    .with("writer", hasWriter)
                    .with("paused", paused)
                    .with("waiting", obstacle)
                    .with("gaps", gaps.stream().map(Sound::json).toList());
        }
    }

    /** The refusals that no flush has reported yet, and the first of them. */
    record Standing(long count, String op, long sequence, String status, String detail) {
        static @Nullable Standing read(EndpointStore endpoint, Counters counters) {
            Ledger ledger = new Ledger();
            counters.readLedger(ledger);
            Ledger.Entry entry = ledger.between(counters.told(), Long.MAX_VALUE);
            return entry == null
                    ? null
                    : new Standing(
                            entry.count(),
                            OpsTable.nameOf(entry.op()),
                            entry.firstSequence(),
                            entry.first().cause().name(),
                            entry.first().describe(endpoint.target().catalogue()::nameOf));
        }

        JsonObject json() {
            return new JsonObject()
                    .with("count", count)
                    .with("op", op)
                    .with("sequence", sequence)
                    .with("status", status)
                    .with("detail", detail);
        }

        String describe() {
            return count + " standing, from " + op + " " + sequence + ": " + status + ": " + detail;
        }
    }
}
