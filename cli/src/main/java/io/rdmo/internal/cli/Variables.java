package io.rdmo.internal.cli;

import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.doctor.DoctorCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/**
 * The options that the environment gives a worker: {@code --token-file} from {@code RDMO_TOKEN_FILE}, and so on. The
 * doctor reads the options that it shares with the worker, to check what a worker would use. Other commands read none,
 * so they still work in a worker's container. A picocli default provider cannot make that distinction: picocli asks the
 * provider for the shared options before it knows the command.
 */
final class Variables {
    /** Every command reads {@code RDMO_DIR} anyway, and a worker has no use for the others. */
    private static final Set<String> LEFT_OUT = Set.of("--dir", "--target", "--worker", "--help", "--json");

    /** What every command or the launcher reads, beside a worker's options. */
    private static final List<String> COMMON = List.of("RDMO_DIR", "RDMO_CACHE", "RDMO_JAVA_OPTS", "RDMO_LIBFABRIC");

    private record Variable(String name, String option, String value) {}

    private final List<Variable> variables;

    private Variables(List<Variable> variables) {
        this.variables = variables;
    }

    /** Collects the variables that are set and not empty, and whose option is not on the command line. */
    static Variables of(ParseResult parsed, Terminal terminal) {
        List<CommandLine> commands = parsed.asCommandLineList();
        List<Variable> found = new ArrayList<>();
        Object last = commands.getLast().getCommand();
        if ((last instanceof WorkerCommand || last instanceof DoctorCommand)
                && commands.stream().noneMatch(CommandLine::isUsageHelpRequested)) {
            for (OptionSpec spec : commands.getLast().getCommandSpec().options()) {
                String option = spec.longestName();
                if (!LEFT_OUT.contains(option) && !isGiven(option, commands)) {
                    String name = nameOf(option);
                    terminal.variable(name)
                            .ifPresent(value -> found.add(new Variable(name, option, read(spec, value))));
                }
            }
        }
        return new Variables(found);
    }

    /** Reports a variable whose name is nearly one of rdmo's, and which would otherwise be silently ignored. */
    static Optional<String> findMisspelled(Terminal terminal) {
        List<String> set = terminal.environment().keySet().stream()
                .filter(name -> Spelling.isRdmos(name) && !COMMON.contains(name))
                .filter(name -> terminal.variable(name).isPresent())
                .sorted()
                .toList();
        List<String> known = set.isEmpty() ? List.of() : knownNames(terminal);
        return set.stream()
                .filter(name -> !known.contains(name))
                .flatMap(name -> known.stream()
                        .filter(likely -> Spelling.isNear(name, likely))
                        .map(likely -> "the environment sets " + name + ", which rdmo does not read: did you mean "
                                + likely + "? Rename it, or unset it"))
                .findFirst();
    }

    private static List<String> knownNames(Terminal terminal) {
        CommandLine worker =
                RdmoCommand.parser(terminal, "worker").getSubcommands().get("worker");
        Stream<String> options = Objects.requireNonNull(worker).getCommandSpec().options().stream()
                .map(OptionSpec::longestName)
                .filter(option -> !LEFT_OUT.contains(option));
        return Stream.concat(COMMON.stream(), options.map(Variables::nameOf)).toList();
    }

    private static String nameOf(String option) {
        return "RDMO_" + option.substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
    }

    private static boolean isGiven(String option, List<CommandLine> commands) {
        return commands.stream().anyMatch(command -> command.getParseResult().hasMatchedOption(option));
    }

    private static String read(OptionSpec spec, String value) {
        if (!spec.typeInfo().isBoolean()) {
            return value;
        }
        return switch (value.toLowerCase(Locale.ROOT)) {
            case "1", "yes", "on" -> "true";
            case "0", "no", "off" -> "false";
            default -> value;
        };
    }

    boolean isEmpty() {
        return variables.isEmpty();
    }

    /** Worker and doctor take no parameters, so {@code --} can only be last, where it would hide the added options. */
    String[] addTo(List<String> arguments) {
        List<String> all = new ArrayList<>(arguments);
        all.remove("--");
        variables.forEach(variable -> all.add(variable.option() + "=" + variable.value()));
        return all.toArray(String[]::new);
    }

    @Override
    public String toString() {
        return variables.stream()
                .map(variable -> variable.option() + " as " + variable.name() + "=" + variable.value())
                .collect(Collectors.joining(", "));
    }
}
