package io.rdmo.internal.cli;

import io.rdmo.internal.cli.base.PathNames;
import io.rdmo.internal.cli.base.SharedOptions;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.demo.DemoCommand;
import io.rdmo.internal.cli.doctor.DoctorCommand;
import io.rdmo.internal.cli.history.BlameCommand;
import io.rdmo.internal.cli.history.ExportCommand;
import io.rdmo.internal.cli.history.InspectCommand;
import io.rdmo.internal.cli.history.ReplayCommand;
import io.rdmo.internal.cli.region.ExposeCommand;
import io.rdmo.internal.cli.region.ReadCommand;
import io.rdmo.internal.cli.region.RegionCommand;
import io.rdmo.internal.cli.ring.PushCommand;
import io.rdmo.internal.cli.ring.ReaderCommand;
import io.rdmo.internal.cli.ring.TailCommand;
import io.rdmo.internal.cli.script.SendCommand;
import io.rdmo.internal.cli.status.StatusCommand;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The top of the command tree. */
@Command(
        name = "rdmo",
        description = "Appends, scatters, pushes and adds to another process's memory, exactly once.",
        versionProvider = Version.class,
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "",
            "Sizes: 4096, 0x1000, 64k, 64KiB or 1GB. k, m, g, t and KiB, MiB, GiB, TiB are",
            "powers of 1024; kB, MB, GB, TB are powers of 1000. Times: 500ms, 5s, 2m or 1h.",
            "",
            "A worker also takes its options from the environment: --retain from",
            "$RDMO_RETAIN, --token-file from $RDMO_TOKEN_FILE, and so on.",
            "",
            "Exit status: 0 done; 1 a request was refused or a check failed; 2 bad usage or",
            "input; 3 timed out or unavailable.",
            "",
            "Example:",
            "  rdmo worker &",
            "  rdmo region create table --size 4k",
            "  rdmo send rows.jsonl",
            "  rdmo read table",
            "  rdmo region create events --size 1m --ring",
            "  echo hello | rdmo push events",
            "  rdmo tail events --consume"
        })
final class RdmoCommand extends SharedOptions {
    /** Each class is named after its command. */
    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            WorkerCommand.class,
            ExposeCommand.class,
            TargetCommand.class,
            RegionCommand.class,
            EndpointCommand.class,
            SendCommand.class,
            ReadCommand.class,
            PushCommand.class,
            TailCommand.class,
            ReaderCommand.class,
            PauseCommand.class,
            ResumeCommand.class,
            InspectCommand.class,
            ReplayCommand.class,
            BlameCommand.class,
            ExportCommand.class,
            StatusCommand.class,
            DoctorCommand.class,
            CompletionCommand.class);

    @SuppressWarnings("UnusedVariable") // picocli answers it.
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    private boolean help;

    @SuppressWarnings("UnusedVariable") // picocli answers it.
    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Shows the versions of rdmo and Java.")
    private boolean version;

    private RdmoCommand(Terminal terminal) {
        super(terminal);
    }

    /** Reading annotations slows every start, so if the arguments begin with a command, only that command is loaded. */
    static CommandLine parser(Terminal terminal, String... arguments) {
        CommandLine parser = new CommandLine(new RdmoCommand(terminal));
        String first = arguments.length == 0 ? "" : arguments[0];
        List<Class<?>> named = COMMANDS.stream()
                .filter(command ->
                        command.getSimpleName().toLowerCase(Locale.ROOT).equals(first + "command"))
                .toList();
        (named.isEmpty() ? COMMANDS : named).forEach(parser::addSubcommand);
        return parser.registerConverter(Path.class, PathNames::parse);
    }
}
