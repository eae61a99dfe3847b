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
        if (call.isListing()) {
            return client.become(lister -> list(lister, call, question), gateway.clients().listers);
        }
        begin(client, gateway.calls().answer(call, question, wire.connection().grant()));
        return null;
    }

    private Idle list(AdmittedClient client, Call call, Message question) throws IOException {
        begin(client, gateway.calls().answer(call, question, wire.connection().grant()));
        return client.become(this, gateway.clients().patient);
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
