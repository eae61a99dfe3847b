package io.rdmo.internal.cli.base;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/** Awaits a command's flushes, and keeps its own refusals apart from those that an earlier writer left standing. */
public final class FlushReporter {
    private final Endpoint endpoint;
    private final Duration timeout;
    private final boolean waits;
    private final Consumer<String> onRefusal;

    /** The flush between the earlier writers' requests and this command's, until it has been awaited. */
    private OptionalLong boundary = OptionalLong.empty();

    private long refused;
    private long refusedEarlier;

    /** The timeout is for each flush's answer. A command that does not wait has none. */
    public FlushReporter(Endpoint endpoint, Duration timeout, boolean waits, Consumer<String> onRefusal) {
        this.endpoint = endpoint;
        this.timeout = timeout;
        this.waits = waits;
        this.onRefusal = onRefusal;
    }

    /**
     * Comes before the command's first request. The boundary is not awaited yet, so an earlier writer's refusal still
     * breaks this command's fences.
     */
    public void begin(Batch batch) {
        if (waits && !endpoint.isSettled()) {
            boundary = OptionalLong.of(batch.startFlush());
        }
    }

    public boolean waits() {
        return waits;
    }

    /** Tells of the first refusal that the flush reports, with the line of input that its sequence came from. */
    public void await(long flush, LongFunction<OptionalLong> lines) {
        if (boundary.isPresent()) {
            try {
                endpoint.awaitFlush(boundary.getAsLong(), timeout);
            } catch (RefusedException e) {
                refusedEarlier = e.count();
                onRefusal.accept("from an earlier writer: " + e.getMessage());
            }
            boundary = OptionalLong.empty();
        }
        try {
            endpoint.awaitFlush(flush, timeout);
        } catch (RefusedException e) {
            refused += e.count();
            OptionalLong line = lines.apply(e.sequence());
            onRefusal.accept((line.isPresent() ? "line " + line.getAsLong() + ": " : "") + e.getMessage());
        }
    }

    /** What became of the requests, to follow their number. */
    public String outcome() {
        if (!waits) {
            return "";
        }
        return (refused == 0 ? ": all applied" : ": " + refused + " refused")
                + (refusedEarlier == 0 ? "" : "; " + refusedEarlier + " of an earlier writer refused");
    }

    /** An earlier writer's refusal counts too, since the flush that reports it is the last to do so. */
    public int status() {
        return refused + refusedEarlier == 0 ? Exit.DONE : Exit.REFUSED;
    }
}
