package io.rdmo.internal.history.page;

import java.util.OptionalLong;

/**
 * A request that the page may show. Only the requests that are shown are read again and described.
 *
 * @param order the request's position among all the requests that the page has seen
 */
record Sample(
        long order,
        TimelineRow lane,
        long endpoint,
        long sequence,
        long queuePosition,
        long timeMillis,
        String status,
        OptionalLong answer) {}
