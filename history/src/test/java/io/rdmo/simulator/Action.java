package io.rdmo.simulator;

import io.rdmo.internal.harness.Call;
import java.util.List;

/**
 * One line of a program. An action that the contract does not allow at that moment does nothing, so that any program
 * with lines left out is a program too. Endpoints count from 1, and regions go by their {@link Catalogue} names.
 */
sealed interface Action {
    /** Stands for the target, where an endpoint may be named. */
    int TARGET = 0;

    enum Failure {
        KILL,
        POWER_CUT
    }

    /** What becomes of a producer as it sends. */
    enum Fate {
        LIVES,
        DIES_BEFORE_ENQUEUE,
        DIES_AFTER_ENQUEUE
    }

    /** That many turns of the worker's loop. */
    record Work(int turns) implements Action {}

    record Send(int endpoint, List<Call> calls, Fate fate) implements Action {}

    /** Takes the answer to the endpoint's latest flush that has one. */
    record TakeAnswer(int endpoint) implements Action {}

    /** Collects up to that many of the endpoint's results that have come, the oldest or the newest first. */
    record Collect(int endpoint, int results, boolean oldestFirst) implements Action {}

    record Fail(Failure failure) implements Action {}

    /** Plans a failure for that many calls of the engine's ports after the last planned one has struck. */
    record FailLater(Failure failure, int steps) implements Action {}

    record LoseConnection() implements Action {}

    record Pause(int endpoint, boolean paused) implements Action {}

    /** The owner's write. */
    record Rewrite(int region, long offset, long value) implements Action {}

    /** A reader releases up to that many records. A ring with no named readers has one reader for any number. */
    record Release(int ring, int reader, int records) implements Action {}

    record CreateReader(int ring, int reader, boolean atTail) implements Action {}

    record DropReader(int ring, int reader) implements Action {}

    /** A release after that many calls of the engine's ports. It replaces any release that is still to come. */
    record ReleaseLater(Release release, int steps) implements Action {}

    /** The worker has the engine look at the full rings again. */
    record LookForRoom() implements Action {}

    record Drop(int region) implements Action {}

    /** Makes a region, after dropping any that has its name. */
    record Make(int region) implements Action {}

    record Grow(int region, int bytes) implements Action {}

    /** Lets the worker hear of the regions that were dropped, made and grown. */
    record Survey() implements Action {}

    /** Keeps the worker from reading an endpoint's queue, or lets it again. */
    record Withhold(int endpoint, boolean withheld) implements Action {}

    /** The worker lets go of an endpoint, and takes it up again. */
    record Rejoin(int endpoint) implements Action {}

    /** Makes a gap of batches that no worker has read yet. */
    record LoseUnread(int endpoint, int batches) implements Action {}

    /** Stops the worker, and makes a gap that starts with the batch it was in. */
    record LoseCurrent(int endpoint, int batches) implements Action {}

    /** Deletes all but the newest groups, and every batch that those do not name. */
    record Retain(int groups) implements Action {}
}
