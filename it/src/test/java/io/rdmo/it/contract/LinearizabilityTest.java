package io.rdmo.it.contract;

import static io.rdmo.it.contract.WordModel.COUNTER;
import static io.rdmo.it.contract.WordModel.GUARD;
import static io.rdmo.it.contract.WordModel.LOCK;
import static io.rdmo.it.contract.WordModel.POINTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.it.contract.Linearizability.Event;
import io.rdmo.it.contract.WordModel.Add;
import io.rdmo.it.contract.WordModel.Append;
import io.rdmo.it.contract.WordModel.Call;
import io.rdmo.it.contract.WordModel.ConditionFailed;
import io.rdmo.it.contract.WordModel.Read;
import io.rdmo.it.contract.WordModel.Row;
import io.rdmo.it.contract.WordModel.Value;
import io.rdmo.it.contract.WordModel.When;
import io.rdmo.it.contract.WordModel.Write;
import io.rdmo.it.contract.WordModel.WriteRow;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** The checker refuses each kind of bad history, and accepts the good history that is nearest to it. */
class LinearizabilityTest {
    private static final Call TICKET = new Add(COUNTER, 1);

    private static Event event(Call call, long value, long called, long returned) {
        return new Event(call, new Value(value), called, returned);
    }

    /** Each event is a thread of its own. */
    private static Optional<String> race(Event... events) {
        return Linearizability.violation(List.of(events).stream().map(List::of).toList());
    }

    @Test
    void aTicketIsGivenOnceAndNoneIsSkipped() {
        assertThat(race(event(TICKET, 1, 0, 9), event(TICKET, 0, 1, 8))).isEmpty();
        assertThat(race(event(TICKET, 0, 0, 9), event(TICKET, 0, 1, 8))).isPresent();
        assertThat(race(event(TICKET, 0, 0, 9), event(TICKET, 2, 1, 8)).orElseThrow())
                .contains("after 1 calls", "thread 1", "Value[value=2]");
    }

    @Test
    void aCallCannotTakeEffectBeforeOneThatHadReturned() {
        assertThat(race(event(TICKET, 1, 0, 1), event(TICKET, 0, 2, 3))).isPresent();
        assertThat(race(event(TICKET, 0, 0, 1), event(new Read(COUNTER), 0, 2, 3)))
                .isPresent();
        assertThat(race(event(TICKET, 0, 0, 2), event(new Read(COUNTER), 0, 1, 3)))
                .isEmpty();
    }

    @Test
    void pipelinedCallsKeepTheirThreadsOrder() {
        List<Event> swapped = List.of(event(TICKET, 1, 0, 8), event(TICKET, 0, 1, 9));
        List<Event> around = List.of(event(TICKET, 0, 0, 9), event(TICKET, 2, 1, 4));

        assertThat(Linearizability.violation(List.of(swapped))).isPresent();
        assertThat(Linearizability.violation(List.of(around, List.of(event(TICKET, 1, 3, 6)))))
                .isEmpty();
        assertThat(Linearizability.violation(List.of(around, List.of(event(TICKET, 1, 5, 6)))))
                .isPresent();
    }

    @Test
    void oneClaimWinsAndTheLoserSeesItsValue() {
        Event winner = event(new When(LOCK, 0, new Write(LOCK, 7)), 0, 0, 9);
        Call rival = new When(LOCK, 0, new Write(LOCK, 8));

        assertThat(race(winner, new Event(rival, new ConditionFailed(7), 0, 9))).isEmpty();
        assertThat(race(winner, event(rival, 0, 0, 9))).isPresent();
        assertThat(race(winner, new Event(rival, new ConditionFailed(0), 0, 9))).isPresent();
    }

    @Test
    void aRefusedRequestChangesNothing() {
        Event refused = new Event(new When(LOCK, 1, new Append(5)), new ConditionFailed(0), 0, 1);

        assertThat(race(refused, event(new Read(POINTER), 0, 2, 3))).isEmpty();
        assertThat(race(refused, event(new Read(POINTER), 5, 2, 3))).isPresent();
    }

    @Test
    void aRowBelongsToItsVersion() {
        Event update = event(new When(GUARD, 0, new WriteRow(7)), 2, 0, 9);

        assertThat(race(update, new Event(new Read(GUARD), new Row(2, 7), 1, 2)))
                .isEmpty();
        assertThat(race(update, new Event(new Read(GUARD), new Row(0, 7), 1, 2)))
                .isPresent();
        assertThat(race(update, event(new When(GUARD, 0, new WriteRow(8)), 4, 0, 9)))
                .isPresent();
    }

    @Test
    void theSearchBacksOutOfAnOrderThatFailsLater() {
        Event one = event(new Write(LOCK, 1), 0, 0, 5);
        Event two = event(new Write(LOCK, 2), 0, 0, 5);

        assertThat(race(one, two, event(new Read(LOCK), 1, 6, 7))).isEmpty();
        assertThat(race(one, two, event(new Read(LOCK), 2, 6, 7))).isEmpty();
        assertThat(race(one, two, event(new Read(LOCK), 1, 6, 7), event(new Read(LOCK), 2, 8, 9)))
                .isPresent();
    }
}
