package io.rdmo.internal.remote;

import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Wire;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Keeps one idle connection for the next question, while the worker is sure to keep it too. Thread-safe. */
final class SpareConnection implements AutoCloseable {
    private record Kept(Wire wire, Deadline fresh) {}

    private final Credentials credentials;
    private final Duration life;
    private final AtomicReference<@Nullable Kept> kept = new AtomicReference<>();
    private volatile boolean closed;

    /** The worker closes a connection that has been silent for {@code idleLimit}. */
    SpareConnection(Credentials credentials, Duration idleLimit) {
        this.credentials = credentials;
        life = idleLimit.dividedBy(2);
    }

    @Nullable
    Wire take() {
        Kept spare = kept.getAndSet(null);
        if (spare != null
                && (spare.fresh.hasPassed()
                        || !credentials.isCurrent(spare.wire.connection())
                        || spare.wire.look() != Wire.Silence.OPEN)) {
            spare.wire.close();
            return null;
        }
        return spare == null ? null : spare.wire;
    }

    /** Takes the connection over, and closes it if there is a spare already. */
    void keep(Wire wire) {
        if (!kept.compareAndSet(null, new Kept(wire, Deadline.after(life)))) {
            wire.close();
        } else if (closed) {
            close();
        }
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        closed = true;
        Kept spare = kept.getAndSet(null);
        if (spare != null) {
            spare.wire.close();
        }
    }
}
