package io.rdmo.internal.history;

import io.rdmo.internal.ops.OpsTable;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which requests to show. An empty set or a null lets all through.
 *
 * @param range of the region: only requests that wrote some of it
 * @param sinceMillis with {@code beforeMillis}, the time at which it ran, or was enqueued if it is pending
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

    /** Whether that write lies in the region and the range, as far as it has those. */
    public boolean allows(RecordedRequest.Effect effect, RegionNames regions) {
        return (range == null || range.overlaps(effect.offset(), effect.length()))
                && (region == null || region.equals(regions.nameOf(effect.generation())));
    }

    /** A pause or a restart has no op, status or region, so a filter on any of those leaves it out. */
    boolean allowsRemarks() {
        return ops.isEmpty() && statuses.isEmpty() && region == null;
    }
}
