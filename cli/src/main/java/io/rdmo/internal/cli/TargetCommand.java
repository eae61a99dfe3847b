package io.rdmo.internal.cli;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.internal.backend.Backend;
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
        name = "target",
        description = {"Lists and drops the directory's targets.", "rdmo region create adds targets."},
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {TargetCommand.Listing.class, TargetCommand.Drop.class},
        footerHeading = "%nExample:%n",
        footer = "  rdmo target list")
final class TargetCommand {
    @Command(
            name = "list",
            description = "Gives each target's name, on a line of its own.",
            footer = "  rdmo target list --json")
    static final class Listing extends Subcommand {
        @Option(names = "--json", description = "Prints JSON Lines with name.")
        boolean json;

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException {
            if (location.isListable(terminal)) {
                try (Backend backend = location.look()) {
                    for (String name : backend.targetNames()) {
                        ObjectNode object = JsonNodeFactory.instance.objectNode();
                        terminal.result(json ? object.put("name", name).toString() : name);
                    }
                }
            }
            return Exit.DONE;
        }
    }

    @Command(
            name = "drop",
            description = {
                "Removes a target with its regions, endpoints and history.",
                "It must have no writer, and no backlog unless --force is given. Files that --file chose are kept."
            },
            footer = "  rdmo target drop nightly-job")
    static final class Drop extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The target.")
        String name = "";

        @Option(names = "--force", description = "Discards requests that have not run, and a damaged target.")
        boolean force;

        @Mixin
        Timeout timeout = new Timeout();

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException, TimeoutException {
            TargetLocation doomed = new TargetLocation(location.route(), name);
            try (Backend backend = doomed.open()) {
                doomed.requireTarget(backend);
                backend.dropTarget(name, force, timeout.limit);
            }
            terminal.result("dropped target " + name);
            return Exit.DONE;
        }
    }
}
