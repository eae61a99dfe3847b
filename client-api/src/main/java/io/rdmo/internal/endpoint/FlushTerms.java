package io.rdmo.internal.endpoint;

import io.rdmo.internal.request.Condition;
import org.jspecify.annotations.Nullable;

/** A flush's condition, and the result that it asks for. Most flushes have neither, and then no terms. */
public record FlushTerms(
        @Nullable Condition condition, @Nullable PendingResult result) {
    public static @Nullable FlushTerms of(@Nullable Condition condition, @Nullable PendingResult result) {
        return condition == null && result == null ? null : new FlushTerms(condition, result);
    }
}
