package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.RdmoException;
import io.rdmo.RejectedException;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Sudo;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Help;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;
import picocli.CommandLine.UnmatchedArgumentException;

/** Runs one command, and turns its failure into a message and an exit status. */
public final class Main {
    private Main() {}

    /** What {@code bin/rdmo} runs. */
    public static void main(String[] arguments) {
        Terminal terminal = Terminal.ofProcess();
        Logging.configure(terminal.err());
        System.exit(run(terminal, arguments));
    }

    static int run(Terminal terminal, String... arguments) {
        StringWriter help = new StringWriter();
        try {
            int status = RdmoCommand.parser(terminal, arguments)
                    .setExpandAtFiles(false)
                    .setOverwrittenOptionsAllowed(true)
                    .setColorScheme(Help.defaultColorScheme(Help.Ansi.OFF))
                    .setExecutionStrategy(parsed -> execute(terminal, parsed))
                    .setOut(new PrintWriter(help))
                    .setParameterExceptionHandler((failure, _) -> misused(terminal, failure))
                    .setExecutionExceptionHandler((failure, _, _) -> failed(terminal, failure))
                    .execute(arguments);
            byte[] text = help.toString().getBytes(UTF_8);
            terminal.write(text, text.length);
            return status;
        } catch (IOException | Error e) {
            return failed(terminal, e);
        }
    }

    /** If the environment adds options, parses the command again, so that they are checked like typed options. */
    private static int execute(Terminal terminal, ParseResult parsed) {
        boolean isHelp = parsed.asCommandLineList().stream()
                .anyMatch(command -> command.isUsageHelpRequested() || command.isVersionHelpRequested());
        Optional<String> misspelled = isHelp ? Optional.empty() : Variables.findMisspelled(terminal);
        if (misspelled.isPresent()) {
            terminal.tell(misspelled.get());
            return Exit.BAD_INPUT;
        }
        Variables variables = Variables.of(parsed, terminal);
        if (variables.isEmpty()) {
            return new RunLast().execute(parsed);
        }
        int status = run(terminal, variables.addTo(parsed.originalArgs()));
        if (status == Exit.BAD_INPUT) {
            terminal.tell("the environment gave " + variables);
        }
        return status;
    }

    private static int misused(Terminal terminal, ParameterException failure) {
        terminal.tell(Failures.explain(failure));
        if (Failures.explain(failure).equals("Missing required subcommand")) {
            failure.getCommandLine().usage(terminal.err());
            return Exit.BAD_INPUT;
        }
        if (failure instanceof UnmatchedArgumentException unmatched) {
            List<String> near = unmatched.getSuggestions();
            if (!near.isEmpty()) {
                terminal.tell("did you mean " + String.join(" or ", near) + "?");
            }
        }
        terminal.tell("see " + failure.getCommandLine().getCommandSpec().qualifiedName() + " --help");
        return Exit.BAD_INPUT;
    }

    private static int failed(Terminal terminal, Throwable failure) {
        int status = report(terminal, failure);
        Sudo.remark(Failures.explain(failure)).ifPresent(terminal::tell);
        return status;
    }

    private static int report(Terminal terminal, Throwable failure) {
        switch (failure) {
            case IllegalArgumentException _, RejectedException _ -> {
                terminal.tell(Failures.explain(failure));
                return Exit.BAD_INPUT;
            }
            case RdmoException _, IOException _, TimeoutException _ -> terminal.tell(Failures.explain(failure));
            case UncheckedIOException _ -> terminal.tell(Failures.explain(Objects.requireNonNull(failure.getCause())));
            default -> {
                StringWriter trace = new StringWriter();
                failure.printStackTrace(new PrintWriter(trace));
                terminal.tell("this failure was not foreseen, so please report it:");
                trace.toString().lines().forEach(line -> terminal.tell(line.replace("\t", "    ")));
            }
        }
        return Exit.UNAVAILABLE;
    }
}
