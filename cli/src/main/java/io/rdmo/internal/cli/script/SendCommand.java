package io.rdmo.internal.cli.script;

import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import io.rdmo.internal.cli.base.EarlyStop;
import io.rdmo.internal.cli.base.EndpointOptions;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.FlushReporter;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.base.Timeout;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "send",
        description = {
            "Enqueues a script, and waits until it is applied.",
            "A script is JSON Lines, one request a line: append, scatter, push, add or flush. A payload is one of"
                    + " text, hex and base64, and \"fence\":true holds a request until all before it are"
                    + " visible. A file is checked whole before anything is enqueued. A stream stops at a bad line.",
            "With \"if\", a request runs only if a word has a value. With \"result\":true, send prints a JSON line"
                    + " with the request's line, sequence, status and value, and the summary goes to standard error."
                    + " A refusal that is printed as a result is no failure."
        },
        footer = {
            "  rdmo send --endpoint sensor-7 <<'END'",
            "  {\"op\":\"append\",\"pointer\":{\"region\":\"q\",\"offset\":0},\"region\":\"log\",\"text\":\"a\"}",
            "  {\"op\":\"scatter\",\"entries\":[{\"region\":\"table\",\"offset\":64,\"hex\":\"00ff\"}]}",
            "  {\"op\":\"push\",\"region\":\"events\",\"text\":\"door opened\"}",
            "  {\"op\":\"add\",\"region\":\"counts\",\"offset\":16,\"value\":-1}",
            "  {\"op\":\"add\",\"region\":\"counts\",\"offset\":0,\"value\":1,\"result\":true}",
            "  {\"op\":\"flush\",\"if\":{\"region\":\"counts\",\"offset\":0,\"equals\":1}}",
            "END"
        })
public final class SendCommand extends Subcommand {
    private static final Path STANDARD_INPUT = Path.of("-");

    @Parameters(paramLabel = "FILE", arity = "0..1", description = "The script. Default, or -: standard input.")
    Path file = STANDARD_INPUT;

    @Mixin
    EndpointOptions options = new EndpointOptions();

    @Option(
            names = "--resume",
            description = "Skips the lines that the last send on --endpoint enqueued, and prints the results it left.")
    boolean resume;

    @Mixin
    Timeout timeout = new Timeout();

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        if (resume && options.name == null) {
            throw new IllegalArgumentException("--resume needs --endpoint, which remembers the lines enqueued");
        }
        Optional<String> warning = options.check(location);
        try (InputStream in = open(terminal);
                Rdmo rdmo = location.route().client()) {
            Target target = rdmo.target(location.target());
            // A bad file must not leave a new endpoint behind, so only a resume opens the endpoint before the check.
            Endpoint resumed = resume ? options.open(target) : null;
            Script script = script(
                    in, target, resumed == null ? 0 : resumed.checkpoint().orElse(0));
            Endpoint endpoint = resumed == null ? options.open(target) : resumed;
            warning.ifPresent(terminal::tell);
            return send(script, endpoint, terminal);
        } catch (ScriptException e) {
            terminal.tell(source() + ": " + e.getMessage() + "; nothing was enqueued");
            return Exit.BAD_INPUT;
        }
    }

    private InputStream open(Terminal terminal) {
        try {
            return file.equals(STANDARD_INPUT) ? terminal.in() : new FileInputStream(file.toFile());
        } catch (FileNotFoundException e) {
            throw new IllegalArgumentException("cannot read " + e.getMessage(), e);
        }
    }

    private Script script(InputStream in, Target target, long checkpoint) throws IOException, ScriptException {
        Script script = new Script(in, target, checkpoint, !options.noWait || options.name != null);
        if (!file.equals(STANDARD_INPUT) && Files.isRegularFile(file)) {
            script.checkWhole((FileInputStream) in);
        }
        return script;
    }

    private int send(Script script, Endpoint endpoint, Terminal terminal) throws IOException {
        endpoint.setEnqueueTimeout(timeout.limit);
        FlushReporter answers = new FlushReporter(endpoint, timeout.limit, !options.noWait, terminal::tell);
        ResultPrinter results = new ResultPrinter(terminal, timeout.limit);
        Sender sender = new Sender(endpoint, answers, results);
        long before = endpoint.sequence();
        boolean startsAgain = !resume && endpoint.checkpoint().orElse(0) != 0;
        Optional<EarlyStop> stop = EndpointOptions.close(endpoint, enqueue(sender, script), terminal::tell);
        if (stop.filter(EarlyStop::isUnknown).isPresent()) {
            // Until one of this run's batches is queued, the checkpoint is that of an earlier script.
            terminal.tell(stop.get().why() + "; go on with --endpoint " + endpoint.name() + " --resume"
                    + (startsAgain
                            ? " if rdmo status shows more than " + before + " enqueued, or else without it"
                            : ""));
            return Exit.UNAVAILABLE;
        } else if (stop.isPresent()) {
            terminal.tell(stop.get().why() + "; " + progress(sender, endpoint)
                    + (results.unprinted() == 0 || sender.enqueuedLine() == 0
                            ? ""
                            : ", which prints the results that are left"));
            return stop.get().status();
        }
        if (resume && sender.enqueued() == 0 && sender.enqueuedLine() > 0 && results.printed() == 0) {
            terminal.tell("every line was skipped, since an earlier send has enqueued this text on " + endpoint.name()
                    + ": to apply it once more, send it without --resume");
        }
        String summary = enqueued(sender, endpoint) + answers.outcome(results.refused());
        if (results.isInUse()) {
            return summarize(summary, results, endpoint, terminal) ? answers.status() : Exit.UNAVAILABLE;
        }
        int left = endpoint.uncollectedResults().size();
        if (left > 0) {
            terminal.tell("an earlier writer left " + count(left, "result") + " on " + endpoint.name()
                    + ", which the next send that asks for a result prints on standard error");
        }
        terminal.result(summary);
        return answers.status();
    }

    /** Ends a run that asks for results, and returns whether no result was lost. */
    private static boolean summarize(String summary, ResultPrinter results, Endpoint endpoint, Terminal terminal) {
        if (results.lost() > 0) {
            terminal.tell(count(results.lost(), "result") + " lost to damage or to power loss: rdmo inspect --endpoint "
                    + endpoint.name() + " shows what became of each request");
        }
        terminal.tell(summary
                + (results.unprinted() == 0
                        ? ""
                        : "; " + count(results.unprinted(), "result") + " kept: to print, send the same script with"
                                + " --endpoint " + endpoint.name() + " --resume"));
        return results.lost() == 0;
    }

    private static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    private Optional<EarlyStop> enqueue(Sender sender, Script script) {
        try {
            sender.send(script);
            return Optional.empty();
        } catch (ScriptException e) {
            return Optional.of(new EarlyStop(Exit.BAD_INPUT, source() + ": " + e.getMessage()));
        } catch (PendingException e) {
            return Optional.of(EarlyStop.pending(e));
        } catch (UnknownOutcomeException e) {
            return Optional.of(EarlyStop.unknown(e));
        } catch (ResultPrinter.OutputFailure e) {
            return Optional.of(new EarlyStop(Exit.UNAVAILABLE, "results cannot be printed: " + e.getMessage()));
        } catch (UnavailableException | IOException e) {
            return Optional.of(EarlyStop.notEnqueued(sender.enqueuedLine() + 1, e));
        }
    }

    private String source() {
        return file.equals(STANDARD_INPUT) ? "standard input" : file.toString();
    }

    private static String progress(Sender sender, Endpoint endpoint) {
        if (sender.enqueuedLine() == 0) {
            // The checkpoint may still be that of an earlier send of the same script.
            return "no line was enqueued: send it again without --resume";
        }
        return enqueued(sender, endpoint) + ", up to line " + sender.enqueuedLine() + ": go on with --endpoint "
                + endpoint.name() + " --resume";
    }

    private static String enqueued(Sender sender, Endpoint endpoint) {
        return count(sender.enqueued(), "request") + " enqueued on " + endpoint.name();
    }
}
