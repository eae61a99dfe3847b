package io.rdmo.internal.cli.base;

import io.rdmo.Endpoint;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.site.Site;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that enqueues, and all that such a command does beside the public API. */
public final class EndpointOptions {
    @Option(
            names = "--endpoint",
            paramLabel = "NAME",
            description = "The endpoint to write to, made if need be. Default: a new one.")
    @Nullable
    public String name;

    @Option(names = "--no-wait", description = "Returns once all is enqueued. With --dir, no worker has to be running.")
    public boolean noWait;

    /** Refuses a bad name or place, making nothing. Returns a warning if the command is going to wait. */
    public Optional<String> check(Place place) throws IOException {
        if (name != null) {
            Names.check("endpoint", name);
        }
        try (Site site = place.open()) {
            return place.target(site).obstacle().filter(_ -> !noWait).map("this will wait: "::concat);
        }
    }

    public Endpoint open(Target target) {
        return name == null ? target.endpoint() : target.endpoint(name);
    }

    /** Closes it, which waits for a remote worker to queue what this process holds. Returns what may be lost, if any. */
    public static Optional<String> close(Endpoint endpoint) {
        try {
            endpoint.close();
            return Optional.empty();
        } catch (UnavailableException e) {
            // The library's advice is for a program.
            return Optional.of("sent and not confirmed: " + Failures.explain(e).replaceFirst(": open it again.*", ""));
        }
    }

    /** What became of the requests, to follow their number. */
    public String outcome(long refused) {
        if (noWait) {
            return "";
        }
        return refused == 0 ? ": all applied" : ": " + refused + " refused";
    }
}
