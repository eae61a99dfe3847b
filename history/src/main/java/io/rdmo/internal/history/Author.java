package io.rdmo.internal.history;

import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Condition;
import org.jspecify.annotations.Nullable;

/**
 * A request that wrote something.
 *
 * @param endpoint the endpoint's id
 * @param queuePosition the position of the request's batch in the queue
 * @param timeMillis when the request's group ran
 */
public record Author(
        long endpoint,
        long sequence,
        int op,
        long queuePosition,
        long timeMillis,
        @Nullable Condition condition,
        boolean wantsResult) {
    Author(long endpoint, BatchCursor request, long timeMillis) {
        this(
                endpoint,
                request.sequence(),
                request.op(),
                request.position(),
                timeMillis,
                request.condition(),
                request.wantsResult());
    }
}
