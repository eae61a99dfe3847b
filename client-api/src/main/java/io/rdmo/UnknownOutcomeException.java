package io.rdmo;

import io.rdmo.internal.backend.UnknownOutcome;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The call may or may not have taken effect, so find out before you repeat it. The message says how.
 *
 * <p>If an {@link Endpoint} or its {@link Batch} threw it, that endpoint is closed, and sends nothing more. Open {@link
 * #endpoint} again. Its {@link Endpoint#sequence} is then final: the requests up to it are enqueued, and no later one ever
 * will be. A flush reports any that were refused.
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
 * <p>The sequence counts every writer's requests. If another writer may have had the endpoint in between, go by the
 * {@linkplain Batch#checkpoint checkpoint} instead, or by {@code rdmo inspect}, which names each request's process.
 */
public final class UnknownOutcomeException extends RdmoException {
    private final @Nullable String endpoint;
    private final long sequence;

    /** For a call that is not an endpoint's. */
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

    /** {@return the name of the endpoint to open again, if the call was an endpoint's} */
    public Optional<String> endpoint() {
        return Optional.ofNullable(endpoint);
    }

    /** {@return the sequence that the endpoint has reached if all was enqueued, if the call was an endpoint's} */
    public OptionalLong sequence() {
        return endpoint == null ? OptionalLong.empty() : OptionalLong.of(sequence);
    }
}
