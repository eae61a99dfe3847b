package io.rdmo.internal.monitor;

/** The current state of one or more targets, read from their files. Only the metrics thread uses these fields. */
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
