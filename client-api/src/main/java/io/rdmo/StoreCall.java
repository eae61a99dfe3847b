package io.rdmo;

import io.rdmo.internal.backend.UnknownOutcome;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.TimeoutException;

/** A call into the store, whose checked exceptions become the API's. */
@FunctionalInterface
interface StoreCall<T> {
    T call() throws IOException, TimeoutException;

    @FunctionalInterface
    interface Action {
        void run() throws IOException, TimeoutException;
    }

    static <T> T get(StoreCall<T> call) {
        try {
            return call.call();
        } catch (UnknownOutcome e) {
            throw new UnknownOutcomeException(e);
        } catch (IOException e) {
            throw new UnavailableException(e);
        } catch (UncheckedIOException e) {
            throw new UnavailableException(Objects.requireNonNull(e.getCause()));
        } catch (TimeoutException e) {
            throw new PendingException(Failures.explain(e), e);
        }
    }

    static void run(Action action) {
        get(() -> {
            action.run();
            return true;
        });
    }
}
