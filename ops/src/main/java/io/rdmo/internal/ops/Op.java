package io.rdmo.internal.ops;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Outcome;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** One kind of request. Its outcome depends on nothing but its arguments, which is what makes recovery exact. */
@FunctionalInterface
public interface Op {
    /**
     * Stages the request under the cursor, or leaves the cursor and every byte as they were and says why.
     *
     * @param most how many requests of the record it may take at once; at least 1
     */
    Outcome stage(BatchCursor request, int most, Cache cache);

    /**
     * May {@link Cache#prefetch} the words of that many requests from the cursor on, while an earlier one waits for remote
     * memory. It leaves the cursor alone, and returns how many words it thought of, and at least 1.
     */
    default int prefetch(BatchCursor request, int most, Cache cache) {
        return 1;
    }

    /**
     * Reads the request under the cursor for a person, or returns null if its bytes are malformed.
     *
     * @param sizes gives the size of a region of any generation, or -1
     */
    default @Nullable Description describe(BatchCursor request, IntToLongFunction sizes) {
        return null;
    }
}
