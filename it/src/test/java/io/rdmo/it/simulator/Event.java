package io.rdmo.it.simulator;

/** What a simulation has met. Tests count these, since a trouble that never comes about proves nothing. */
enum Event {
    KILL,
    POWER_CUT,
    FAILURE_IN_OPEN_GROUP,
    FAILURE_IN_RECOVERY,
    POWER_CUT_IN_RECOVERY_FROM_KILL,
    BATCH_LOST_TO_POWER_CUT,
    CONNECTION_LOST_IN_OPEN_GROUP,
    REGION_CHANGED_UNDER_OPEN_GROUP,
    REWRITE_WHILE_PAUSED,
    REWRITE_AFTER_FLUSH,
    ANSWER_TAKEN,
    GAP,
    GROUP_DELETED
}
