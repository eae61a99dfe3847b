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
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "endpoint",
        description = {"Drops a target's endpoints.", "rdmo send creates endpoints, and rdmo status lists them."},
        synopsisSubcommandLabel = "COMMAND",
        subcommands = EndpointCommand.Drop.class,
        footerHeading = "%nExample:%n",
        footer = "  rdmo endpoint drop sensor-7")
final class EndpointCommand {
    @Command(
            name = "drop",
            description = {
                "Removes an endpoint with its queue, checkpoint and refusals.",
                "It must have no writer, and no backlog unless --force is given."
            },
            footer = "  rdmo endpoint drop sensor-7 --force")
    static final class Drop extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The endpoint.")
        String name = "";

        @Option(names = "--force", description = "Discards requests that have not run, and a damaged endpoint.")
        boolean force;

        @Mixin
        Timeout timeout = new Timeout();

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException, TimeoutException {
            try (Backend backend = location.open()) {
                TargetBackend target = location.target(backend);
                target.dropEndpoint(TargetLocation.endpoint(target, name), force, timeout.limit);
            }
            terminal.result("dropped endpoint " + name);
            return Exit.DONE;
        }
    }
}
