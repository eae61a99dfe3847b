package io.rdmo.internal.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.Call;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class AnswerBudgetTest {
    private static Message read(int length) {
        byte[] question = new Message()
                .put(List.of(Call.values()).indexOf(Call.READ))
                .put("target")
                .put(7)
                .put("region")
                .put(1)
                .put(0)
                .put(length)
                .toArray();
        return Message.of(MemorySegment.ofArray(question), 0, question.length);
    }

    @Test
    void aLargeReadWaitsItsTurnWhileACounterIsReadAtOnce() throws Exception {
        AnswerBudget budget = new AnswerBudget();
        int taken = 0;
        for (int i = 0; i < 5; i++) {
            taken = budget.take(read(Call.MAX_READ_BYTES));
        }
        FutureTask<Integer> sixth = new FutureTask<>(() -> budget.take(read(Call.MAX_READ_BYTES)));
        Thread thread = Thread.ofPlatform().start(sixth);
        await().until(() -> thread.getState() == Thread.State.WAITING);

        assertThat(budget.take(read(Long.BYTES))).isZero();
        assertThat(sixth).isNotDone();

        budget.giveBack(taken);
        assertThat(sixth.get()).isEqualTo(taken);
    }
}
