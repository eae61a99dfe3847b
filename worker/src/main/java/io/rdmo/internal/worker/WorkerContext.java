package io.rdmo.internal.worker;

import io.rdmo.internal.gateway.ExposedRegions;
import io.rdmo.internal.gateway.LinkWakers;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.queue.FreshBatches;
import java.util.concurrent.Executor;

/**
 * What a worker shares among its targets.
 *
 * @param chores maps and unmaps files, which engines wait for
 * @param sweeper deletes files, which nobody waits for
 * @param journalThreads prepare a journal's next file
 * @param supervisor wakes the supervisor's thread
 */
record WorkerContext(
        Settings settings,
        Executor chores,
        Executor sweeper,
        Executor journalThreads,
        FutexWord supervisor,
        ExposedRegions exposedRegions,
        LinkWakers linkWakers,
        FreshBatches freshBatches,
        EndpointLimit endpoints) {}
