package io.rdmo.internal.protocol;

import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.util.concurrent.TimeoutException;

/** The reply to a question: 0 followed by the result, or else a kind of failure followed by its text. */
public final class Answer {
    private static final int DONE = 0;
    private static final int BAD_INPUT = 1;
    private static final int UNAVAILABLE = 2;
    private static final int PENDING = 3;
    private static final int UNKNOWN = 4;

    private Answer() {}

    public static Message done() {
        return new Message().put(DONE);
    }

    public static Message failed(Exception failure) {
        int kind = switch (failure) {
            case IllegalArgumentException _ -> BAD_INPUT;
            case TimeoutException _ -> PENDING;
            case UnknownOutcome _ -> UNKNOWN;
            default -> UNAVAILABLE;
        };
        return new Message().put(kind).put(Failures.explain(failure));
    }

    /** Reports a failure that may be temporary, after which the client tries again. */
    public static Message notYet(IOException failure) {
        return new Message().put(PENDING).put(Failures.explain(failure));
    }

    /** Returns the answer, positioned at the result, or throws the failure that the worker reported. */
    public static Message open(Message answer) throws IOException, TimeoutException {
        return switch (answer.number(DONE, UNKNOWN)) {
            case DONE -> answer;
            case BAD_INPUT -> throw new IllegalArgumentException(answer.text());
            case PENDING -> throw new TimeoutException(answer.text());
            case UNKNOWN -> throw new UnknownOutcome(answer.text(), null);
            default -> throw new Denied(answer.text());
        };
    }

    /** Like {@link #open}, but a failure that may pass is a plain {@link IOException}: the caller tries again. */
    public static Message result(Message answer) throws IOException {
        try {
            return open(answer);
        } catch (TimeoutException notYet) {
            throw new IOException(notYet.getMessage(), notYet);
        }
    }
}
