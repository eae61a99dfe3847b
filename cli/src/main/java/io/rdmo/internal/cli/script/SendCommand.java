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
                    + " visible. A file is checked whole before anything is enqueued. A stream stops at a bad line."
        },
        footer = {
            "  rdmo send --endpoint sensor-7 <<'END'",
            "  {\"op\":\"append\",\"pointer\":{\"region\":\"q\",\"offset\":0},\"region\":\"log\",\"text\":\"a\"}",
            "  {\"op\":\"scatter\",\"entries\":[{\"region\":\"table\",\"offset\":64,\"hex\":\"00ff\"}]}",
            "  {\"op\":\"push\",\"region\":\"events\",\"text\":\"door opened\"}",
            "  {\"op\":\"add\",\"region\":\"counts\",\"offset\":16,\"value\":-1}",
            "END"
        })
public final class SendCommand extends Subcommand {
    private static final Path STANDARD_INPUT = Path.of("-");

    @Parameters(paramLabel = "FILE", arity = "0..1", description = "The script. Default, or -: standard input.")
    Path file = STANDARD_INPUT;

    @Mixin
    EndpointOptions options = new EndpointOptions();

    @Option(names = "--resume", description = "Skips the lines that the last send on --endpoint enqueued.")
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
        return !file.equals(STANDARD_INPUT) && Files.isRegularFile(file)
                ? Script.ofFile((FileInputStream) in, target, checkpoint)
                : Script.ofStream(in, target, checkpoint);
    }

    private int send(Script script, Endpoint endpoint, Terminal terminal) throws IOException {
        endpoint.setEnqueueTimeout(timeout.limit);
        FlushReporter answers = new FlushReporter(endpoint, timeout.limit, !options.noWait, terminal::tell);
        Sender sender = new Sender(endpoint, answers);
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
            terminal.tell(stop.get().why() + "; " + progress(sender, endpoint));
            return stop.get().status();
        }
        if (resume && sender.enqueued() == 0 && sender.enqueuedLine() > 0) {
            terminal.tell("every line was skipped, since an earlier send has enqueued this text on " + endpoint.name()
                    + ": to apply it once more, send it without --resume");
        }
        terminal.result(enqueued(sender, endpoint) + answers.outcome());
        return answers.status();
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
        return sender.enqueued() + (sender.enqueued() == 1 ? " request" : " requests") + " enqueued on "
                + endpoint.name();
    }
}
