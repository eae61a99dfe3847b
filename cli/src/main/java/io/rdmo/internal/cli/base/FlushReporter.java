package io.rdmo.internal.cli.base;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/** Awaits a command's flushes, and counts the command's refusals apart from an earlier writer's unreported ones. */
public final class FlushReporter {
    private final Endpoint endpoint;
    private final Duration timeout;
    private final boolean waits;
    private final Consumer<String> onRefusal;

    /** The flush between the earlier writers' requests and this command's, until it has been awaited. */
    private OptionalLong boundary = OptionalLong.empty();

    private long refused;
    private long refusedEarlier;

    /** The timeout applies to each flush. If {@code waits} is false, the command awaits no flush. */
    public FlushReporter(Endpoint endpoint, Duration timeout, boolean waits, Consumer<String> onRefusal) {
        this.endpoint = endpoint;
        this.timeout = timeout;
        this.waits = waits;
        this.onRefusal = onRefusal;
    }

    /**
     * Call before the command's first request. The boundary flush is not awaited yet, so an earlier writer's refusal
     * still breaks this command's fences.
     */
    public void begin(Batch batch) {
        if (waits && !endpoint.isSettled()) {
            boundary = OptionalLong.of(batch.startFlush());
        }
    }

    public boolean waits() {
        return waits;
    }

    /** Awaits the flush, and reports its first refusal with the input line that the refused request came from. */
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

    /**
     * Describes what became of the requests, as text to print after their count.
     *
     * @param inResults how many refusals were delivered in results, so that no flush has reported them
     */
    public String outcome(long inResults) {
        if (!waits) {
            return "";
        }
        String delivered =
                inResults + " refused in " + (inResults == 1 ? "a result" : "results") + ", which is no failure";
        return (refused == 0 ? "" : ": " + refused + " refused")
                + (inResults > 0
                        ? (refused == 0 ? ": " : "; another ") + delivered
                        : refused == 0 ? ": all applied" : "")
                + (refusedEarlier == 0 ? "" : "; " + refusedEarlier + " of an earlier writer refused");
    }

    /** Returns the exit status. An earlier writer's refusal counts too, since no later flush will report it. */
    public int status() {
        return refused + refusedEarlier == 0 ? Exit.DONE : Exit.REFUSED;
    }
}
