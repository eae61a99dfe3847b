package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes the questions of a connection for {@link Call}s, until the client hangs up, falls silent or stops reading. It
 * never waits for its socket on a thread, and takes no question while an answer is unsent.
 */
final class CallIntake implements Session {
    /** How long a client may take to read an answer. */
    private static final Duration SENDING = Duration.ofSeconds(10);

    private final GatewayContext gateway;
    private final Wire wire;
    private Deadline deadline = Deadline.after(Call.IDLE);

    /** Whether the rest of an answer was left with {@link UnsentAnswers}. */
    private boolean isSending;

    CallIntake(GatewayContext gateway, Wire wire) {
        this.gateway = gateway;
        this.wire = wire;
    }

    @Override
    public @Nullable Idle serve(AdmittedClient client) throws IOException {
        if (isSending) {
            send(client, gateway.answers().take(wire));
        }
        for (long answeredAt = System.nanoTime(); !isSending; ) {
            Message question = wire.poll(Call.MAX_QUESTION_BYTES);
            if (question == null) {
                Waits.giveWay();
            } else {
                Idle handedOver = reply(client, question);
                if (handedOver != null) {
                    return handedOver;
                }
                answeredAt = deadline.startNanos();
            }
            if (Thread.currentThread().isInterrupted()) {
                return null;
            } else if (System.nanoTime() - answeredAt >= Waits.SPIN_NANOS || client.isHoldingUpOthers()) {
                break;
            }
        }
        return wire.park(isSending ? SelectionKey.OP_WRITE : SelectionKey.OP_READ, deadline);
    }

    /** Returns null, unless another session has taken this one's place. */
    private @Nullable Idle reply(AdmittedClient client, Message question) throws IOException {
        Call call;
        try {
            call = Call.read(question);
        } catch (ProtocolException noSuchCall) {
            begin(client, Answer.failed(noSuchCall));
            return null;
        }
        Supplier<Message> answer =
                () -> gateway.calls().answer(call, question, wire.connection().grant());
        SessionThreads callers = call.mayNeedHost() ? callersOfHost(question.lookAhead()) : null;
        if (call.isListing()) {
            return answerOn(gateway.clients().listers, client, answer);
        } else if (callers != null) {
            // Otherwise the line for a silent host would keep connections whose clients have long given up.
            Deadline turn = Deadline.after(gateway.lease());
            return answerOn(
                    callers,
                    client,
                    () -> turn.hasPassed() ? Answer.failed(new IOException(ExposedSource.SILENT)) : answer.get());
        }
        begin(client, answer.get());
        return null;
    }

    /** Returns null unless the question is about an exposed region that the client may know of. */
    private @Nullable SessionThreads callersOfHost(Message question) {
        try {
            String target = question.text();
            var _ = question.number();
            return wire.connection().grant().covers(target)
                    ? gateway.exposedRegions().callers(target, question.text())
                    : null;
        } catch (IOException refusedByTheAnswer) {
            return null;
        }
    }

    private Idle answerOn(SessionThreads threads, AdmittedClient client, Supplier<Message> answer) {
        Session oneAnswer = _ -> {
            begin(client, answer.get());
            return client.become(this, gateway.clients().patient);
        };
        return client.become(oneAnswer, threads);
    }

    private void begin(AdmittedClient client, Message answer) throws IOException {
        deadline = Deadline.after(SENDING);
        send(client, answer.framed());
    }

    private void send(AdmittedClient client, ByteBuffer answer) throws IOException {
        isSending = !wire.offer(answer);
        if (isSending) {
            gateway.answers().keep(wire, answer, client.waker);
        } else {
            deadline = Deadline.after(Call.IDLE);
        }
    }

    @Override
    public void close() {
        gateway.answers().forget(wire);
    }
}
