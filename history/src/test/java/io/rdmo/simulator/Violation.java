package io.rdmo.simulator;

/** A broken promise. */
final class Violation extends AssertionError {
    final Promise promise;

    Violation(Promise promise, String how, Throwable cause) {
        super(promise + ": " + how, cause);
        this.promise = promise;
    }
}
