package io.rdmo.internal.backend;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A change may or may not have been made. Any other {@link IOException} from a backend means that it was not. */
public final class UnknownOutcome extends IOException {
    public UnknownOutcome(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
