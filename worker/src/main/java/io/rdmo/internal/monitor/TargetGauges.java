package io.rdmo.internal.monitor;

/** How some targets stand now, by their files. One thread fills it, and then reads it. */
final class TargetGauges {
    long pausedTargets;
    long haltedTargets;
    long endpoints;
    long pausedEndpoints;
    long haltedEndpoints;
    long backlogRequests;
    long backlogBytes;
    long largestBacklogBytes;
    long backlogAgeMillis;
    long unpausedBacklogAgeMillis;
}
