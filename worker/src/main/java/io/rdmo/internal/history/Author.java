package io.rdmo.internal.history;

import io.rdmo.internal.request.Request;

/**
 * A request that wrote something.
 *
 * @param endpoint its id
 * @param queuePosition where its batch is
 * @param timeMillis when its group ran
 */
public record Author(long endpoint, long sequence, int op, long queuePosition, long timeMillis) {
    Author(long endpoint, Request request, long timeMillis) {
        this(endpoint, request.sequence(), request.op(), request.position(), timeMillis);
    }
}
