package io.rdmo.internal.history.page;

/**
 * A request that the page may show. Only those that it does show are read again, and put into words.
 *
 * @param order its place among all that the page has seen
 */
record Sample(
        long order,
        TimelineRow lane,
        long endpoint,
        long sequence,
        long queuePosition,
        long timeMillis,
        String status) {}
