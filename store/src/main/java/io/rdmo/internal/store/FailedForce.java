package io.rdmo.internal.store;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;

/**
 * Forcing bytes to disk has failed. Linux reports such a failure once, and marks the pages clean, so a second force
 * would succeed with the bytes still lost.
 */
public final class FailedForce extends IOException {
    FailedForce(Object what, IOException cause) {
        super("cannot force " + what + " to disk: " + Failures.explain(cause), cause);
    }

    /** For the force of a mapping, whose failure is unchecked. */
    public static UncheckedIOException of(Object what, UncheckedIOException failure) {
        return new UncheckedIOException(new FailedForce(what, Objects.requireNonNull(failure.getCause())));
    }
}
