package io.rdmo.internal.history;

import io.rdmo.internal.store.Gap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Gap} that a reader of history has met, with the endpoint and the regions that it affects.
 *
 * @param endpoint the endpoint whose requests the gap names, or null if it names none
 * @param mayHaveWritten the generations of the regions whose bytes the gap leaves unknown
 */
public record LocatedGap(Gap gap, @Nullable String endpoint, IntPredicate mayHaveWritten) {
    static final IntPredicate ANY_REGION = _ -> true;
    static final IntPredicate NO_REGION = _ -> false;

    LocatedGap(String endpoint, long first, long last, String why, IntPredicate mayHaveWritten) {
        this(new Gap(0, first, last, why), endpoint, mayHaveWritten);
    }

    static LocatedGap of(String why, IntPredicate mayHaveWritten) {
        return new LocatedGap(Gap.withoutRequests(why), null, mayHaveWritten);
    }

    public long first() {
        return gap.firstSequence();
    }

    public long last() {
        return gap.lastSequence();
    }

    public String why() {
        return gap.detail();
    }

    @Override
    public String toString() {
        String requests = first() == last() ? "request " + first() : "requests " + first() + " to " + last();
        return endpoint == null ? why() : requests + " of " + endpoint + ": " + why();
    }
}
