package io.rdmo.internal.monitor;

import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Reads endpoints' backlogs from their files, so that a halted or stuck target's backlogs are reported too. Only the
 * metrics thread uses this class.
 */
final class BacklogMeter {
    /** Identifies an endpoint's oldest unfinished batch. */
    private record Oldest(String target, long endpoint, long volumeBefore) {}

    /**
     * When each oldest batch was enqueued, as found by this scrape. The previous scrape's times are kept too, so a
     * queue that makes no progress is opened only once.
     */
    private Map<Oldest, Long> times = new HashMap<>();

    private Map<Oldest, Long> earlierTimes = Map.of();

    void beginScrape() {
        earlierTimes = times;
        times = new HashMap<>();
    }

    /** @param fullRings gains the generation of the ring in which the endpoint waits for room, if there is one */
    void add(EndpointStore endpoint, TargetGauges gauges, Set<Integer> fullRings) {
        try (Counters counters = endpoint.confinedCounters()) {
            // Load the tail before the progress, so that requests that run in between do not count as backlog.
            Counters.Tail tail = counters.tail();
            Progress progress = counters.progress();
            long bytes = tail.volume() - progress.volume;
            if (bytes > 0) {
                gauges.backlogBytes += bytes;
                gauges.largestBacklogBytes = Math.max(gauges.largestBacklogBytes, bytes);
                gauges.backlogRequests += Math.max(0, tail.sequence() - progress.sequence);
                long age = ageMillis(endpoint, counters, progress);
                gauges.backlogAgeMillis = Math.max(gauges.backlogAgeMillis, age);
                if (!counters.isPaused() && !endpoint.target().control().isPaused()) {
                    fullRings.add(counters.fullRing());
                    gauges.unpausedBacklogAgeMillis = Math.max(gauges.unpausedBacklogAgeMillis, age);
                }
            }
            gauges.pausedEndpoints += counters.isPaused() ? 1 : 0;
            gauges.haltedEndpoints += counters.haltReason().get().isPresent() ? 1 : 0;
            gauges.endpoints++;
        } catch (IOException | IllegalArgumentException | InternalError damagedOrGone) {
            if (endpoint.exists()) {
                gauges.haltedEndpoints++;
                gauges.endpoints++;
            }
        }
    }

    private long ageMillis(EndpointStore endpoint, Counters counters, Progress progress) {
        Oldest oldest = new Oldest(endpoint.target().name(), counters.id(), progress.volume);
        Long known = earlierTimes.get(oldest);
        long time = known != null ? known : enqueuedAt(endpoint, counters, progress);
        times.put(oldest, time);
        return System.currentTimeMillis() - time;
    }

    /** A batch that cannot be read, or whose initiator's clock is ahead, ages from when it is first seen. */
    private static long enqueuedAt(EndpointStore endpoint, Counters counters, Progress progress) {
        long now = System.currentTimeMillis();
        try (QueueReader reader = new QueueReader(endpoint.queue(), counters, progress, Runnable::run, () -> {})) {
            reader.setGaps(endpoint.gaps().read());
            for (BatchCursor batch = new BatchCursor(); reader.next(batch); ) {
                if (!batch.isGap() && batch.volumeAfter() > progress.volume) {
                    return Math.min(batch.timeMillis(), now);
                }
            }
            return now;
        } catch (IOException | InternalError damagedOrExpired) {
            return now;
        }
    }
}
