package io.rdmo.internal.cli;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "pause",
        description = {
            "Stops writes to a target's memory until rdmo resume.",
            "It returns once a running worker has confirmed. Requests keep queueing, and the pause outlives a restart"
                    + " of the worker."
        },
        footer = "  rdmo pause --endpoint sensor-7")
final class PauseCommand extends Subcommand {
    @Option(names = "--endpoint", paramLabel = "NAME", description = "Pauses only this endpoint.")
    @Nullable
    String endpoint;

    @Mixin
    Timeout timeout = new Timeout();

    @Override
    int run(Place place, Terminal terminal) throws IOException, TimeoutException {
        try (Directory directory = place.open()) {
            TargetStore target = place.target(directory);
            if (endpoint == null) {
                target.pause(timeout.limit);
                terminal.result("paused target " + target.name());
            } else {
                Place.endpoint(target, endpoint).pause(timeout.limit);
                terminal.result("paused endpoint " + endpoint);
            }
        }
        return Exit.DONE;
    }
}
