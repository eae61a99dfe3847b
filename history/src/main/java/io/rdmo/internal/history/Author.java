package io.rdmo.internal.history;

import io.rdmo.internal.request.BatchCursor;

/**
 * A request that wrote something.
 *
 * @param endpoint its id
 * @param queuePosition where its batch is
 * @param timeMillis when its group ran
 */
public record Author(long endpoint, long sequence, int op, long queuePosition, long timeMillis) {
    Author(long endpoint, BatchCursor request, long timeMillis) {
        this(endpoint, request.sequence(), request.op(), request.position(), timeMillis);
    }
}
