package io.rdmo.internal.cli.script;

import io.rdmo.Requests;
import io.rdmo.Result;
import io.rdmo.ResultRequests;
import io.rdmo.internal.request.BatchLayout;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The request of one line, checked as far as a client can. Valid until the next line is read. */
record ParsedRequest(Call call, boolean isFenced, Field.@Nullable Condition condition, boolean wantsResult) {
    /**
     * An op with its operands.
     *
     * @param bytes the request's size in a batch, apart from its header and operands
     * @param hasValue whether the op's result has a value
     * @param plain adds the request to a batch
     * @param asking adds the request to a batch, and asks for its result
     */
    record Call(int bytes, boolean hasValue, Consumer<Requests> plain, Function<ResultRequests, Result> asking) {}

    static final Call FLUSH = new Call(0, false, Requests::startFlush, ResultRequests::startFlush);

    /** Adding a flush enqueues the batch. */
    boolean isFlush() {
        return call.equals(FLUSH);
    }

    int bytes() {
        return call.bytes + (condition != null || wantsResult ? BatchLayout.MAX_PREFIX_BYTES : 0);
    }

    /** Returns the request's result, or null if the line does not ask for it. */
    @Nullable
    Result addTo(Requests batch) {
        // A flush is fenced already.
        Requests out = isFenced && !isFlush() ? batch.fence() : batch;
        if (condition != null) {
            out = out.when(condition.region(), condition.offset(), condition.value());
        }
        if (wantsResult) {
            return call.asking.apply(out.withResult());
        }
        call.plain.accept(out);
        return null;
    }
}
