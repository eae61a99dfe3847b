package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.RefusedException;
import io.rdmo.RejectedException;
import io.rdmo.Result;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint that is open for RESP clients. Its checkpoint is the last number, so each number is stored with its
 * request. Its memo has the rest of what a resend needs. The holder of the lock uses it.
 *
 * <pre>
 * 0  8 ASCII characters, RDMORSP and the version, 1
 * 8  the {@link PossibleLoss}, the {@link Anchors}, the {@link RefusalLog}, and then the {@link Window}
 * </pre>
 */
final class Producer extends OpenSet.Member {
    private static final MemorySegment MAGIC = MemorySegment.ofArray("RDMORSP1".getBytes(US_ASCII));
    private static final int LOSS = 8;
    private static final int ANCHORS = LOSS + PossibleLoss.BYTES;
    private static final int REFUSALS = ANCHORS + Anchors.BYTES;
    private static final int WINDOW = REFUSALS + RefusalLog.BYTES;
    private static final int MEMO_BYTES = WINDOW + Window.BYTES;

    /** @param number 0 for another writer's request */
    private record Abandoned(long number, Result result) {}

    final Regions regions;
    final Endpoint endpoint;
    final Window window;
    final Anchors anchors;
    final RefusalLog refusals;
    final PossibleLoss loss;

    /** The last number that has been enqueued. */
    long last;

    /** The results that are not in the window yet, by number. */
    private final Map<Long, Result> results = new HashMap<>();

    /** The results that no connection waits for, by sequence. */
    private final NavigableMap<Long, Abandoned> abandoned = new TreeMap<>();

    /** The latest flush whose refusals are in the log. */
    private long loggedSequence;

    private boolean hasReported;
    private long reportedAt;
    private volatile boolean hasFailed;

    Producer(Regions regions, String name) {
        this.regions = regions;
        boolean isNew = !regions.target.hasEndpoint(name);
        endpoint = regions.target.endpointWithMemo(name, MEMO_BYTES);
        try {
            // A full backlog is waited for without the lock, so that the endpoint's other connections go on.
            endpoint.setEnqueueTimeout(Duration.ZERO);
            last = endpoint.checkpoint().orElse(0);
            MemorySegment memo = endpoint.memo().bytes();
            loss = new PossibleLoss(endpoint.memo(), memo.asSlice(LOSS, PossibleLoss.BYTES), regions, name, isNew);
            if (memo.asSlice(0, LOSS).mismatch(MAGIC) >= 0) {
                memo.fill((byte) 0);
                loss.noteNewMemo(last);
                memo.copyFrom(MAGIC);
            }
            anchors = new Anchors(memo.asSlice(ANCHORS, Anchors.BYTES));
            refusals = new RefusalLog(memo.asSlice(REFUSALS, RefusalLog.BYTES), last);
            window = new Window(memo.asSlice(WINDOW));
            for (Result result : endpoint.uncollectedResults()) {
                long number = anchors.numberOf(result.sequence(), last);
                if (number != 0) {
                    results.put(number, result);
                }
                abandon(number, result);
            }
        } catch (RuntimeException | InternalError e) {
            OpenSet.closeQuietly(endpoint::close);
            throw e;
        }
    }

    /** Whether a write that came at that time may have been sent in ignorance of a refusal. */
    boolean precedesReport(long receivedAt) {
        return hasReported && receivedAt - reportedAt <= 0;
    }

    void noteReport() {
        hasReported = true;
        reportedAt = System.nanoTime();
    }

    void expect(long number, Result result) {
        results.put(number, result);
    }

    @Nullable
    Result expected(long number) {
        return results.get(number);
    }

    void abandon(long number, Result result) {
        abandoned.put(result.sequence(), new Abandoned(number, result));
    }

    /** Moves a result that has come into the window. It is collected last, so that a kill cannot lose it. */
    Window.Outcome collect(long number, Result result) {
        Result copy = result.peek(Duration.ZERO);
        Window.Outcome outcome = new Window.Outcome(
                copy.status().orElse(null),
                copy.isApplied() ? copy.value() : copy.wordValue().orElse(0));
        if (number != 0) {
            window.setOutcome(number, outcome);
        }
        results.remove(number);
        abandoned.remove(result.sequence());
        result.await(Duration.ZERO);
        return outcome;
    }

    /** Frees the slots of abandoned results. No client has heard of their refusals, so a flush must report those. */
    void collectAbandoned() {
        while (!abandoned.isEmpty() && abandoned.firstEntry().getValue().result.isDone()) {
            Abandoned first = abandoned.pollFirstEntry().getValue();
            Result result = first.result;
            long number = first.number;
            try {
                // Another connection may have collected it since, and answered it.
                if (number == 0 || results.containsKey(number)) {
                    logIfRefused(number, result.peek(Duration.ZERO));
                }
                collect(number, result);
            } catch (UnknownOutcomeException lost) {
                results.remove(number);
                freeLost(result);
            }
        }
    }

    private void logIfRefused(long number, Result copy) {
        try {
            var _ = copy.value();
        } catch (RefusedException e) {
            refusals.add(number, number == 0 ? last : number, 1, e.status().name(), e.detail());
        }
    }

    private static void freeLost(Result result) {
        try {
            result.await(Duration.ZERO);
        } catch (UnknownOutcomeException lost) {
            // Its slot is free now, and a resend is told that the result is not known.
        }
    }

    /** Logs the refusals before a flush that has run, which covered the numbers up to {@code through}. */
    void logRefusals(long flush, long through) {
        collectAbandoned();
        if (flush <= loggedSequence || endpoint.isSettled()) {
            return;
        }
        refusals.setTaking(true);
        try {
            endpoint.awaitFlush(flush, Duration.ZERO);
        } catch (RefusedException e) {
            refusals.add(
                    anchors.numberOf(e.sequence(), last),
                    through,
                    e.count(),
                    e.status().name(),
                    e.detail());
        }
        refusals.setTaking(false);
        loggedSequence = flush;
    }

    /** Returns the answer for an exception. The endpoint is opened again unless that left it usable. Needs no lock. */
    RespError failure(Throwable thrown) {
        if (!(thrown instanceof RespError
                || thrown instanceof RejectedException
                || thrown instanceof UnavailableException
                || thrown instanceof PendingException
                || thrown instanceof IllegalArgumentException)) {
            hasFailed = true;
        }
        return RespError.of(thrown);
    }

    @Override
    boolean isStale() {
        return hasFailed || regions.isGone();
    }

    @Override
    void close() {
        endpoint.close();
    }
}
