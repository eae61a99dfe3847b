package io.rdmo;

import io.rdmo.internal.backend.UnknownOutcome;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The call may or may not have taken effect, so find out before you repeat it. The message says how.
 *
 * <p>If an {@link Endpoint} or its {@link Batch} threw this exception, the endpoint is closed, and sends nothing more.
 * Open {@link #endpoint} again. Its {@link Endpoint#sequence} is then final: the requests up to that sequence are
 * enqueued, and no later request of the failed writer ever will be. A flush reports any refusals.
 *
 * {@snippet :
 * try {
 *     out.add(counts, 0, 1);
 * } catch (UnknownOutcomeException e) {
 *     out = target.endpoint(e.endpoint().orElseThrow());
 *     if (out.sequence() < e.sequence().orElseThrow()) {
 *         out.add(counts, 0, 1);
 *     }
 * }
 * }
 *
 * <p>The sequence counts every writer's requests. If another writer may have had the endpoint in between, rely on the
 * {@linkplain Batch#checkpoint checkpoint} instead, or on {@code rdmo inspect}, which names each request's process.
 */
public final class UnknownOutcomeException extends RdmoException {
    private final @Nullable String endpoint;
    private final long sequence;

    UnknownOutcomeException(UnknownOutcome cause) {
        super(String.valueOf(cause.getMessage()), cause);
        endpoint = null;
        sequence = 0;
    }

    UnknownOutcomeException(String message, Throwable cause, String endpoint, long sequence) {
        super(message, cause);
        this.endpoint = endpoint;
        this.sequence = sequence;
    }

    /** {@return the name of the endpoint to open again, or empty if the call was not on an endpoint} */
    public Optional<String> endpoint() {
        return Optional.ofNullable(endpoint);
    }

    /** {@return the endpoint's sequence if everything was enqueued, or empty if the call was not on an endpoint} */
    public OptionalLong sequence() {
        return endpoint == null ? OptionalLong.empty() : OptionalLong.of(sequence);
    }
}
