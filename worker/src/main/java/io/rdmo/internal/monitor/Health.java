package io.rdmo.internal.monitor;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/** Whether a worker is live and ready. Its threads report, and the HTTP port's thread looks and asks. */
public final class Health {
    static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);

    /** A longer gap between two looks means that the whole process stood still, which is no one thread's fault. */
    private static final long LONGEST_GAP_NANOS = LOOK_INTERVAL.toNanos() * 5 / 4;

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
    private long lookedAt = System.nanoTime();

    /** From now on, that thread must beat. Name it after any whose work it waits for. */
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

    /** Must be called at least once in each {@link #LOOK_INTERVAL}. */
    void look(long nowNanos) {
        long gap = Math.min(nowNanos - lookedAt, LONGEST_GAP_NANOS);
        lookedAt = nowNanos;
        for (Watched each : watched) {
            long beats = each.heartbeat.beats();
            each.stillNanos = beats == each.beats ? each.stillNanos + gap : 0;
            each.beats = beats;
        }
    }

    /** A worker that stops is left to finish forcing its targets, however long the disk takes. */
    Optional<String> whyNotLive(Duration patience) {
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
