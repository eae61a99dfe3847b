package io.rdmo.internal.cli;

import io.rdmo.internal.store.Directory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The top of the command tree, with the options that every command takes. */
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
final class RdmoCommand {
    /** Each is named for its command. */
    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            WorkerCommand.class,
            ExposeCommand.class,
            RegionCommand.class,
            EndpointCommand.class,
            SendCommand.class,
            ReadCommand.class,
            PushCommand.class,
            TailCommand.class,
            PauseCommand.class,
            ResumeCommand.class,
            InspectCommand.class,
            ReplayCommand.class,
            BlameCommand.class,
            ExportCommand.class,
            StatusCommand.class,
            DoctorCommand.class,
            CompletionCommand.class);

    private final Terminal terminal;

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            scope = ScopeType.INHERIT,
            description = "The directory that clients and the worker share. Default: $RDMO_DIR, else"
                    + " ~/.local/state/rdmo.")
    private @Nullable Path directory;

    @Option(
            names = "--target",
            paramLabel = "NAME",
            scope = ScopeType.INHERIT,
            description = "The owner of the regions. Default: default.")
    private @Nullable String target;

    @Mixin
    NetworkOptions network = new NetworkOptions();

    @SuppressWarnings("UnusedVariable") // picocli answers it.
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    private boolean help;

    @SuppressWarnings("UnusedVariable") // Likewise.
    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Shows the versions of rdmo and Java.")
    private boolean version;

    private RdmoCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    /** Reading a command's annotations slows every start, so arguments that begin with a command get only that one. */
    static CommandLine parser(Terminal terminal, String... arguments) {
        CommandLine parser = new CommandLine(new RdmoCommand(terminal));
        String first = arguments.length == 0 ? "" : arguments[0];
        List<Class<?>> named = COMMANDS.stream()
                .filter(command ->
                        command.getSimpleName().toLowerCase(Locale.ROOT).equals(first + "command"))
                .toList();
        (named.isEmpty() ? COMMANDS : named).forEach(parser::addSubcommand);
        return parser;
    }

    Terminal terminal() {
        return terminal;
    }

    /** The timeout is the command's, if it was given one. */
    Place place(@Nullable Duration timeout) {
        return new Place(route(timeout), target != null ? target : Place.DEFAULT);
    }

    /** The directory, whatever {@code --worker} says. */
    Place nearPlace() {
        return new Place(near(), target != null ? target : Place.DEFAULT);
    }

    boolean namesDirectory() {
        return directory != null || terminal.variable("RDMO_DIR").isPresent() || Directory.exists(defaultDirectory());
    }

    private Route near() {
        return new Route.Near(directory != null ? directory : defaultDirectory());
    }

    private Route route(@Nullable Duration timeout) {
        if (network.worker == null) {
            return near();
        } else if (directory != null) {
            throw new IllegalArgumentException("--worker takes the place of --dir: give only one of them");
        }
        return network.route(network.worker, timeout);
    }

    private Path defaultDirectory() {
        String home = terminal.variable("HOME").orElse(System.getProperty("user.home"));
        return terminal.variable("RDMO_DIR").map(Path::of).orElse(Path.of(home, ".local", "state", "rdmo"));
    }
}
