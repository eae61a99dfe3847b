package io.rdmo.internal.cli.status;

import io.rdmo.internal.backend.EndpointStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** How many requests a target has run each second, from one status to the next. */
final class AppliedRate {
    /** Applied counts by endpoint id. An endpoint that is created again under the same name has a new id. */
    private @Nullable Map<Long, Long> applied;

    private long readAt;

    /** Returns the rate since the last call, or empty on the first call. A new endpoint counts from 0. */
    OptionalLong next(List<EndpointStatus> endpoints, long nowNanos) {
        Map<Long, Long> before = applied;
        Map<Long, Long> now = new HashMap<>();
        long requests = 0;
        for (EndpointStatus endpoint : endpoints) {
            if (endpoint instanceof EndpointStatus.Sound sound) {
                now.put(sound.id(), sound.applied());
                requests += before == null ? 0 : Math.max(0, sound.applied() - before.getOrDefault(sound.id(), 0L));
            }
        }
        long nanos = nowNanos - readAt;
        applied = now;
        readAt = nowNanos;
        return before == null ? OptionalLong.empty() : OptionalLong.of(Math.round(requests * 1e9 / nanos));
    }
}
