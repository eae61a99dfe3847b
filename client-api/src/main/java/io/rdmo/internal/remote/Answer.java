package io.rdmo.internal.remote;

import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.util.concurrent.TimeoutException;

/** How a question went: 0 and what it asked for, or else a kind of failure and its text. */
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

    /** For a failure that may pass, after which the asker tries again. */
    public static Message notYet(IOException failure) {
        return new Message().put(PENDING).put(Failures.explain(failure));
    }

    /** Returns the answer, at what was asked for, or throws what the worker caught. */
    static Message open(Message answer) throws IOException, TimeoutException {
        return switch (answer.number(DONE, UNKNOWN)) {
            case DONE -> answer;
            case BAD_INPUT -> throw new IllegalArgumentException(answer.text());
            case PENDING -> throw new TimeoutException(answer.text());
            case UNKNOWN -> throw new UnknownOutcome(answer.text(), null);
            default -> throw new Denied(answer.text());
        };
    }
}
