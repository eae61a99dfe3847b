package io.rdmo.internal.cli.base;

import io.rdmo.Endpoint;
import io.rdmo.Target;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that enqueues, and the steps that such commands share. */
public final class EndpointOptions {
    @Option(
            names = "--endpoint",
            paramLabel = "NAME",
            description = "The endpoint to write to, created if need be. Default: a new one.")
    @Nullable
    public String name;

    @Option(names = "--no-wait", description = "Returns once all is enqueued. With --dir, no worker has to be running.")
    public boolean noWait;

    /** Refuses a bad name or location, creating nothing. Returns a warning if the command is going to wait. */
    public Optional<String> check(TargetLocation location) throws IOException {
        if (name != null) {
            Names.check("endpoint", name);
        }
        try (Backend backend = location.open()) {
            return location.target(backend).obstacle().filter(_ -> !noWait).map("this will wait: "::concat);
        }
    }

    /** Opens a pipelined endpoint. A command reports only at its end, so nobody relies on a batch before then. */
    public Endpoint open(Target target) {
        return (name == null ? target.endpoint() : target.endpoint(name)).pipelineAtRiskOfLoss();
    }

    /**
     * Closes the endpoint, waiting for a remote worker to queue what this process holds. Returns why the command ended
     * early, if it did. An unknown outcome replaces the earlier reason, which is still printed if it was bad input.
     */
    public static Optional<EarlyStop> close(Endpoint endpoint, Optional<EarlyStop> stop, Consumer<String> tell) {
        try {
            endpoint.close();
            return stop;
        } catch (UnknownOutcomeException e) {
            stop.filter(EarlyStop::isBadInput).map(EarlyStop::why).ifPresent(tell);
            return Optional.of(EarlyStop.unknown(e));
        }
    }
}
