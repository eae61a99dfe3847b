package io.rdmo;

import io.rdmo.internal.endpoint.PendingResult;
import io.rdmo.internal.request.Refusal;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What became of one request. A result comes once its request is visible in the target's memory or was refused, with no
 * flush. Any thread may use a result, while the endpoint goes on with other calls.
 *
 * <p>A result is <i>collected</i> by {@link #await}, by its {@linkplain #toFuture future}, or by any method that reads its
 * outcome. Until then the endpoint keeps the result, through crashes of the worker and {@linkplain
 * Endpoint#uncollectedResults for its next writer}. A refusal that has been collected no longer stands: no flush
 * reports it, and it breaks no fence that is enqueued afterwards. So look at the outcome of every result that you await.
 *
 * <p>The methods that read the outcome throw {@link IllegalStateException} if the result is not {@linkplain #isDone
 * done}, or if its request was never enqueued. They throw {@link UnknownOutcomeException} if the endpoint was closed
 * before the result came, or if the result was lost to damage.
 */
public final class Result {
    /** Null if the request found no room, through {@link Endpoint#ifRoom}. */
    private final @Nullable PendingResult pending;

    Result(@Nullable PendingResult pending) {
        this.pending = pending;
    }

    /**
     * {@return the request's sequence} It is 0 until the request's batch is committed, and {@link Requests#FULL} if the
     * request found no room.
     */
    public long sequence() {
        return pending == null ? Requests.FULL : pending.sequence();
    }

    /** {@return whether the result has come, or it is known that none will} This method neither waits nor collects. */
    public boolean isDone() {
        return pending == null || pending.isDone();
    }

    /**
     * Waits for the result, and collects it. A refusal is not thrown.
     *
     * @return this result
     * @throws PendingException if the result has not come in time; it can be awaited again
     * @throws IllegalStateException if the request's batch has not been committed
     * @throws UnknownOutcomeException if no result can come any more; the message says how to get it
     */
    public Result await(Duration timeout) {
        enqueued().collect(Objects.requireNonNull(timeout));
        return this;
    }

    /**
     * Waits for the result, and returns a copy whose outcome can be read without collecting this result. To lose no
     * result to a crash, peek, store the outcome elsewhere, and only then {@link #await} this result. Throws as {@code
     * await} does, except that the copy's methods are the ones to throw for a lost result.
     */
    public Result peek(Duration timeout) {
        return new Result(enqueued().peek(Objects.requireNonNull(timeout)));
    }

    /**
     * Returns a future that collects this result and completes with it, or fails with what {@link #await} would throw
     * other than a timeout. A refusal completes the future normally. The futures of an endpoint complete on one thread,
     * so give an action that may block to an {@code Async} method. A future that is cancelled, or that times out,
     * collects nothing.
     */
    public CompletableFuture<Result> toFuture() {
        CompletableFuture<Result> future = new CompletableFuture<>();
        CompletableFuture<Void> arrival = enqueued().arrival();
        var _ = arrival.thenRun(() -> complete(future));
        var _ = future.whenComplete((_, _) -> enqueued().dropFuture());
        return future;
    }

    private void complete(CompletableFuture<Result> future) {
        try {
            if (!future.isDone()) {
                future.complete(await(Duration.ZERO));
            }
        } catch (RuntimeException e) {
            future.completeExceptionally(e);
        }
    }

    /** {@return whether the request was applied, and not refused} */
    public boolean isApplied() {
        return collected().refusal() == null;
    }

    /** {@return why the request was refused, or empty if it was applied} */
    public Optional<Status> status() {
        Refusal refusal = collected().refusal();
        return refusal == null ? Optional.empty() : Optional.of(refusal.status());
    }

    /**
     * {@return the old value of an add, the offset of an append, the position of a push, the new version of a guarded
     * scatter, or else 0}
     *
     * @throws RefusedException if the request was refused, with the detail
     */
    public long value() {
        return collected().value();
    }

    /** {@return the value that the word held, if the request was refused with {@link Status#CONDITION_FAILED}} */
    public OptionalLong wordValue() {
        Refusal refusal = collected().refusal();
        return refusal == null ? OptionalLong.empty() : refusal.wordValue();
    }

    private PendingResult collected() {
        if (!enqueued().tryCollect()) {
            throw new IllegalStateException(this + " has not come yet: await it, or poll isDone()");
        }
        return enqueued();
    }

    private PendingResult enqueued() {
        if (pending == null) {
            throw new IllegalStateException("the request found no room, and was not enqueued: its sequence is FULL");
        }
        return pending;
    }

    @Override
    public String toString() {
        return "the result of request " + sequence();
    }
}
