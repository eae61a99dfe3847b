package io.rdmo.internal.cli;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.base.Timeout;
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
    protected int run(TargetLocation location, Terminal terminal) throws IOException, TimeoutException {
        try (Backend backend = location.open()) {
            TargetBackend target = location.target(backend);
            if (endpoint == null) {
                target.pause(null, timeout.limit);
                terminal.result("paused target " + target.name());
            } else {
                target.pause(TargetLocation.endpoint(target, endpoint), timeout.limit);
                terminal.result("paused endpoint " + endpoint);
            }
        }
        return Exit.DONE;
    }
}
