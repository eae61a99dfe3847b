package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Takes the questions of a connection for {@link Call}s, until the client hangs up or falls silent. */
final class CallIntake implements Session {
    private final Inbox inbox;
    private final CallSession calls;
    private final AnswerBudget budget;
    private Deadline silence = Deadline.after(Call.IDLE);

    CallIntake(Inbox inbox, CallSession calls, AnswerBudget budget) {
        this.inbox = inbox;
        this.calls = calls;
        this.budget = budget;
    }

    @Override
    public @Nullable Idle serve(AdmittedClient client) throws IOException {
        long answeredAt = System.nanoTime();
        do {
            Message question = inbox.poll(Call.MAX_QUESTION_BYTES);
            if (question == null) {
                Waits.giveWay();
            } else {
                calls.reply(client.wire, question, budget);
                silence = Deadline.after(Call.IDLE);
                answeredAt = silence.startNanos();
            }
            if (Thread.currentThread().isInterrupted()) {
                return null;
            }
        } while (System.nanoTime() - answeredAt < Waits.SPIN_NANOS && !client.isHoldingUpOthers());
        return inbox.await(silence);
    }

    @Override
    public void close() {}
}
