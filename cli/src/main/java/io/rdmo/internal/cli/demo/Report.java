package io.rdmo.internal.cli.demo;

import java.time.Duration;
import java.util.Optional;

/**
 * What a run of the demo did and found.
 *
 * @param elapsed from the producers' start to the last flush's answer
 * @param fault the first thing that the check found wrong
 */
record Report(
        int producers,
        long records,
        int recordBytes,
        long rows,
        Crash crash,
        Duration elapsed,
        Optional<String> fault) {
    /**
     * The worker's death.
     *
     * @param records how many were visible by then
     * @param inFlight the requests that were enqueued, and that the worker had not applied
     */
    record Crash(long records, long inFlight, Duration downtime) {}
}
