package io.rdmo.internal.monitor;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/**
 * Whether a worker is live and ready. The worker's threads report their state, the monitor's timer samples their
 * heartbeats, and the probes' threads read the result.
 */
public final class Health {
    static final Duration SAMPLE_INTERVAL = Duration.ofSeconds(1);

    /** A longer gap between two samples means that the whole process was suspended, not that a thread is stuck. */
    private static final long LONGEST_GAP_NANOS = SAMPLE_INTERVAL.toNanos() * 5 / 4;

    private static final class Watched {
        final String thread;
        final Heartbeat heartbeat;
        long beats;
        long stillNanos;

        Watched(String thread, Heartbeat heartbeat) {
            this.thread = thread;
            this.heartbeat = heartbeat;
        }
    }

    private final List<Watched> watched = new CopyOnWriteArrayList<>();
    private volatile Optional<String> unrecovered = Optional.of("it is opening its targets");
    private volatile Optional<String> death = Optional.empty();
    private volatile boolean stopping;
    private long sampledAt = System.nanoTime();

    /**
     * Requires the thread to beat from now on. A probe names the first stuck thread in the order of these calls, so
     * watch a thread after the threads that it waits for.
     */
    public void watch(String thread, Heartbeat heartbeat) {
        watched.add(new Watched(thread, heartbeat));
    }

    public void recovering(String target) {
        unrecovered = Optional.of("it is recovering target " + target);
    }

    public void recovered() {
        unrecovered = Optional.empty();
    }

    public void failed(String why) {
        death = Optional.of(why);
    }

    public void stopping() {
        stopping = true;
    }

    /** Must be called at least once in each {@link #SAMPLE_INTERVAL}. */
    synchronized void sample(long nowNanos) {
        long gap = Math.min(nowNanos - sampledAt, LONGEST_GAP_NANOS);
        sampledAt = nowNanos;
        for (Watched each : watched) {
            long beats = each.heartbeat.beats();
            each.stillNanos = beats == each.beats ? each.stillNanos + gap : 0;
            each.beats = beats;
        }
    }

    /** A stopping worker stays live while it forces its targets to disk, however long the disk takes. */
    synchronized Optional<String> whyNotLive(Duration patience) {
        return death.or(() -> watched.stream()
                .filter(each -> !stopping && each.stillNanos >= patience.toNanos())
                .findFirst()
                .map(each -> "thread " + each.thread + " has been stuck for "
                        + TimeUnit.NANOSECONDS.toSeconds(each.stillNanos) + " s"));
    }

    Optional<String> whyNotReady(Duration patience) {
        return whyNotLive(patience).or(() -> stopping ? Optional.of("it is stopping") : unrecovered);
    }
}
