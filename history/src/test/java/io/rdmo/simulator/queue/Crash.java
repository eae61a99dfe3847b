package io.rdmo.simulator.queue;

import io.rdmo.internal.request.Progress;
import java.nio.file.Path;
import java.util.Map;

/**
 * What one failure leaves on the disk, and what must be found there.
 *
 * @param files the sectors of each file, by their offsets. The rest of a queue file is a hole
 * @param history the start of history, which is on the last batch of the file before the one that is being filled
 * @param promised the sequence up to which requests must survive
 * @param enqueued the sequence of the last request that was enqueued
 * @param end the position of the queue's end, as the writer's counters had it
 */
record Crash(
        Kind kind,
        Map<Path, Map<Integer, ModelDisk.Sector>> files,
        Progress history,
        long promised,
        long enqueued,
        long end) {
    enum Kind {
        KILL,
        /** A kill between the store of a commit word and the stores to the counters. */
        KILL_BEFORE_COUNTING,
        /** A kill while a spare is on its way to become the next file. */
        KILL_IN_REUSE,
        POWER_LOSS,
        /** A kill on a faulty disk, on which some sectors of the backlog still have their old bytes. */
        LOST_WRITE
    }

    @Override
    public String toString() {
        return kind + " with " + promised + " of " + enqueued + " requests promised, in "
                + files.keySet().stream().map(Path::getFileName).toList();
    }
}
