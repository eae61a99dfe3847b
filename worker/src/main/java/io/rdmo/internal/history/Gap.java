package io.rdmo.internal.history;

import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A part of the record that is lost.
 *
 * @param endpoint null unless it is that endpoint's requests from {@code first} to {@code last}
 * @param mayHaveWritten the generations of the regions whose bytes it leaves unknown
 */
public record Gap(@Nullable String endpoint, long first, long last, String why, IntPredicate mayHaveWritten) {
    static final IntPredicate ANY_REGION = _ -> true;
    static final IntPredicate NO_REGION = _ -> false;

    static Gap of(String why, IntPredicate mayHaveWritten) {
        return new Gap(null, 0, 0, why, mayHaveWritten);
    }

    @Override
    public String toString() {
        String requests = first == last ? "request " + first : "requests " + first + " to " + last;
        return endpoint == null ? why : requests + " of " + endpoint + ": " + why;
    }
}
