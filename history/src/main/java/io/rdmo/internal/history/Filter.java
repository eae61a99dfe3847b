package io.rdmo.internal.history;

import io.rdmo.internal.ops.OpsTable;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which requests to show. An empty set or a null matches every request.
 *
 * @param range matches only the requests that wrote into this range of the region
 * @param sinceMillis with {@code beforeMillis}, bounds when a request ran, or when it was enqueued if it is pending
 */
public record Filter(
        Set<String> endpoints,
        Set<String> ops,
        Set<String> statuses,
        @Nullable String region,
        @Nullable Range range,
        long sinceMillis,
        long beforeMillis) {
    boolean allowsEndpoint(String name) {
        return endpoints.isEmpty() || endpoints.contains(name);
    }

    boolean allowsKind(int op, String status) {
        return (ops.isEmpty() || ops.contains(OpsTable.nameOf(op))) && allowsStatus(status);
    }

    boolean allowsStatus(String status) {
        return statuses.isEmpty() || statuses.contains(status);
    }

    boolean allowsTime(long millis) {
        return millis >= sinceMillis && millis < beforeMillis;
    }

    /** Whether the write matches the filter's region and range, where those are set. */
    public boolean allows(RecordedRequest.Effect effect, RegionNames regions) {
        return (range == null || range.overlaps(effect.offset(), effect.length()))
                && (region == null || region.equals(regions.nameOf(effect.generation())));
    }

    /** A pause or a restart has no op, status or region, so a filter on any of the three hides it. */
    boolean allowsNotices() {
        return ops.isEmpty() && statuses.isEmpty() && region == null;
    }
}
