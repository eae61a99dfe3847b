package io.rdmo.internal.ops;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Outcome;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** One kind of request. An op's outcome depends only on its arguments, which makes recovery exact. */
@FunctionalInterface
public interface Op {
    /**
     * Stages the request under the cursor and {@linkplain BatchCursor#answer gives its result}, or changes nothing and
     * returns the reason.
     *
     * @param most how many requests of the run the op may stage at once; at least 1
     */
    Outcome stage(BatchCursor request, int most, Cache cache);

    /**
     * May {@link Cache#prefetch} the words of up to {@code most} requests from the cursor on, while an earlier request
     * waits for remote memory. Leaves the cursor alone, and returns how many words were considered: at least 1.
     */
    default int prefetch(BatchCursor request, int most, Cache cache) {
        return 1;
    }

    /**
     * Describes the request under the cursor for display, or returns null if its bytes are malformed.
     *
     * @param sizes maps a region's generation to its size, or to -1 if the size is unknown
     */
    default @Nullable Description describe(BatchCursor request, IntToLongFunction sizes) {
        return null;
    }
}
