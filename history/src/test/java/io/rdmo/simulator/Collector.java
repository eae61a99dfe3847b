package io.rdmo.simulator;

import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.ResultTable.Answer;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.function.Consumer;

/** The caller who waits for one endpoint's results. A result has come once the stored progress has passed it. */
final class Collector {
    private final Initiator initiator;
    private final Model model;
    private final Consumer<Event> events;
    private final Set<Long> collected = new HashSet<>();

    /** Power loss can take the progress back, but not a result that a caller may have seen. */
    private long come;

    Collector(Initiator initiator, Model model, Consumer<Event> events) {
        this.initiator = initiator;
        this.model = model;
        this.events = events;
    }

    /** Checks every result that has ever come. */
    void check() {
        come = Math.max(come, initiator.applied());
        model.results(initiator).headMap(come, true).forEach((sequence, expected) -> {
            Answer answer = initiator.queue().results().answer(expected.slot(), sequence);
            if (!matches(answer, expected)) {
                throw Promise.RESULTS.broken("request " + sequence + " of endpoint " + initiator.id() + " has " + answer
                        + ", and not " + expected);
            }
        });
    }

    private static boolean matches(Answer answer, Model.Result expected) {
        if (answer == null) {
            return expected.cause() == Status.MALFORMED;
        }
        return answer.refusal() == null
                ? expected.cause() == null && expected.value() == answer.value()
                : expected.cause() == answer.refusal().status()
                        && expected.value() == answer.refusal().wordValue().orElse(0);
    }

    /** Then tells the worker of all refusals before the first that stands, as a writer does ahead of a fence. */
    void collect(int most, boolean oldestFirst) {
        long applied = initiator.applied();
        NavigableMap<Long, Model.Result> results = model.results(initiator).headMap(applied, true);
        (oldestFirst ? results : results.descendingMap())
                .keySet().stream()
                        .filter(sequence -> !collected.contains(sequence))
                        .limit(most)
                        .toList()
                        .forEach(sequence -> {
                            collected.add(sequence);
                            events.accept(Event.RESULT_COLLECTED);
                        });
        Ledger.Entry unreported = initiator.queue().stored().ledger.between(initiator.told(), applied);
        long known = unreported == null ? applied : unreported.firstSequence() - 1;
        for (Map.Entry<Long, Model.Result> result : results.entrySet()) {
            long sequence = result.getKey();
            if (sequence > initiator.told() && result.getValue().cause() != null && !collected.contains(sequence)) {
                known = Math.min(known, sequence - 1);
            }
        }
        initiator.tell(known);
    }

    /** Notes what the fences that follow a refused result have done. The referee has held each to the model. */
    void noteFences() {
        NavigableMap<Long, Status> refusals = model.refusals(initiator);
        for (long sequence = 1; sequence <= initiator.applied(); sequence++) {
            Long refused = refusals.lowerKey(sequence);
            if (initiator.sent(sequence).call() instanceof Call.Fenced
                    && refused != null
                    && model.results(initiator).containsKey(refused)) {
                if (refusals.get(sequence) == Status.FENCE_BROKEN) {
                    events.accept(Event.FENCE_BROKEN_BY_AN_UNDELIVERED_RESULT);
                } else if (collected.contains(refused)) {
                    events.accept(Event.FENCE_PASSED_A_DELIVERED_REFUSAL);
                }
            }
        }
    }
}
