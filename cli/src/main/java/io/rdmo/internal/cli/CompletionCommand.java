package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import java.io.IOException;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
        name = "completion",
        description = "Prints a script that completes commands and options in bash and zsh.",
        footer = {"  rdmo completion >/etc/bash_completion.d/rdmo", "  source <(rdmo completion)"})
final class CompletionCommand extends Subcommand {
    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        byte[] script = AutoComplete.bash("rdmo", RdmoCommand.parser(terminal)).getBytes(UTF_8);
        terminal.write(script, script.length);
        return Exit.DONE;
    }
}
