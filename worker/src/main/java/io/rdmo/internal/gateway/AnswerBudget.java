package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.Call;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.Semaphore;

/**
 * Bounds the heap that the answers of all connections take while they are built and sent. A call with a large answer
 * waits its turn, and a call with a small answer never waits. Any thread may use the budget.
 */
final class AnswerBudget {
    private static final int BYTES = 32 << 20;

    /** An answer up to this long needs no budget: every connection may have one at the same time. */
    private static final int SMALL_BYTES = 4096;

    /** The assumed length of a listing of thousands of regions or endpoints. */
    private static final int LISTING_BYTES = 1 << 20;

    /** An answer is copied into a message whose buffer doubles as it grows, and then into a second message. */
    private static final int COPIES = 6;

    private final Semaphore free = new Semaphore(BYTES, true);

    /** Reads the question, and waits for room for its answer. Returns the amount to pass to {@link #giveBack}. */
    int take(Message question) throws InterruptedIOException {
        int length = expectedLength(question);
        if (length <= SMALL_BYTES) {
            return 0;
        }
        try {
            free.acquire(COPIES * length);
            return COPIES * length;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the worker is stopping");
        }
    }

    void giveBack(int taken) {
        free.release(taken);
    }

    private static int expectedLength(Message question) {
        try {
            return switch (Call.read(question)) {
                case TARGETS, LIST, ENDPOINTS, STATUS -> LISTING_BYTES;
                case READ -> readLength(question);
                default -> 0;
            };
        } catch (IOException malformed) {
            return 0;
        }
    }

    /** The length follows the target and its identity, the region and its generation, and the offset. */
    private static int readLength(Message question) throws IOException {
        question.bytes();
        question.number();
        question.bytes();
        question.number();
        question.number();
        return question.number(0, Call.MAX_READ_BYTES);
    }
}
