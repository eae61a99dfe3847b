package io.rdmo.internal.link;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The end of a wait, which may be centuries off without overflowing. */
public record Deadline(long startNanos, long nanos) {
    public static Deadline after(Duration timeout) {
        return new Deadline(System.nanoTime(), Math.max(0, TimeUnit.NANOSECONDS.convert(timeout)));
    }

    /** The time left, which is zero or negative once the deadline has passed. */
    public long leftNanos() {
        return nanos - (System.nanoTime() - startNanos);
    }

    public boolean hasPassed() {
        return leftNanos() <= 0;
    }

    /** Returns the earlier of this deadline and the time {@code limit} from now. */
    public Deadline within(Duration limit) {
        Deadline other = after(limit);
        return other.nanos < leftNanos() ? other : this;
    }
}
