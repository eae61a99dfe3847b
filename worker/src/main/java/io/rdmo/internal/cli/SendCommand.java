package io.rdmo.internal.cli;

import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.script.Script;
import io.rdmo.internal.cli.script.ScriptException;
import io.rdmo.internal.cli.script.Sender;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Names;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "send",
        description = {
            "Enqueues a script, and waits until it is applied.",
            "A script is JSON Lines, one request a line: append, scatter or flush. A payload is one of text, hex and"
                    + " base64, and \"fence\":true holds a request until all before it are visible. A file is checked"
                    + " whole before anything is enqueued. A stream stops at a bad line."
        },
        footer = {
            "  rdmo send --endpoint sensor-7 <<'END'",
            "  {\"op\":\"append\",\"pointer\":{\"region\":\"q\",\"offset\":0},\"region\":\"log\",\"text\":\"a\"}",
            "  {\"op\":\"scatter\",\"entries\":[{\"region\":\"table\",\"offset\":64,\"hex\":\"00ff\"}]}",
            "END"
        })
final class SendCommand extends Subcommand {
    private static final Path STANDARD_INPUT = Path.of("-");

    @Parameters(paramLabel = "FILE", arity = "0..1", description = "The script. Default, or -: standard input.")
    Path file = STANDARD_INPUT;

    @Option(
            names = "--endpoint",
            paramLabel = "NAME",
            description = "The endpoint to write to, made if need be. Default: a new one.")
    @Nullable
    String endpointName;

    @Option(names = "--no-wait", description = "Returns once the script is enqueued. No worker has to be running.")
    boolean noWait;

    @Option(names = "--resume", description = "Skips the lines that the last send on --endpoint enqueued.")
    boolean resume;

    @Mixin
    Timeout timeout = new Timeout();

    @Override
    int run(Place place, Terminal terminal) throws IOException {
        if (endpointName != null) {
            Names.check("endpoint", endpointName);
        } else if (resume) {
            throw new IllegalArgumentException("--resume needs --endpoint, which remembers the lines enqueued");
        }
        Optional<String> obstacle;
        try (Directory directory = place.open()) {
            obstacle = place.target(directory).obstacle();
        }
        try (InputStream in = open(terminal);
                Rdmo rdmo = Rdmo.open(place.directory())) {
            Target target = rdmo.target(place.target());
            // A bad file must not leave a new endpoint behind, so only a resume opens its own before the check.
            Endpoint resumed = resume ? endpoint(target) : null;
            Script script = script(
                    in, target, resumed == null ? 0 : resumed.checkpoint().orElse(0));
            Endpoint endpoint = resumed == null ? endpoint(target) : resumed;
            if (!noWait) {
                obstacle.ifPresent(why -> terminal.tell("this will wait: " + why));
            }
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

    private Endpoint endpoint(Target target) {
        return endpointName == null ? target.endpoint() : target.endpoint(endpointName);
    }

    private int send(Script script, Endpoint endpoint, Terminal terminal) throws IOException {
        Sender sender = new Sender(endpoint, timeout.limit, !noWait, terminal::tell);
        try {
            sender.send(script);
        } catch (ScriptException e) {
            terminal.tell(source() + ": " + e.getMessage() + "; " + progress(sender, endpoint));
            return Exit.BAD_INPUT;
        } catch (PendingException e) {
            terminal.tell("enqueued and still pending: " + e.getMessage() + "; " + progress(sender, endpoint));
            return Exit.UNAVAILABLE;
        } catch (UnavailableException | IOException e) {
            // The library speaks of its one call, where the user needs to hear of the whole script.
            String why = Disk.explain(e).replaceFirst("^nothing was enqueued: ", "");
            terminal.tell("not enqueued, from line " + (sender.enqueuedLine() + 1) + " on: " + why + "; "
                    + progress(sender, endpoint));
            return Exit.UNAVAILABLE;
        }
        terminal.result(enqueued(sender, endpoint) + outcome(sender));
        return sender.refused() == 0 ? Exit.DONE : Exit.REFUSED;
    }

    private String source() {
        return file.equals(STANDARD_INPUT) ? "standard input" : file.toString();
    }

    private String outcome(Sender sender) {
        if (noWait) {
            return "";
        }
        return sender.refused() == 0 ? ": all applied" : ": " + sender.refused() + " refused";
    }

    private static String progress(Sender sender, Endpoint endpoint) {
        if (sender.enqueuedLine() == 0) {
            return "no line was enqueued";
        }
        return enqueued(sender, endpoint) + ", up to line " + sender.enqueuedLine() + ": go on with --endpoint "
                + endpoint.name() + " --resume";
    }

    private static String enqueued(Sender sender, Endpoint endpoint) {
        return sender.enqueued() + (sender.enqueued() == 1 ? " request" : " requests") + " enqueued on "
                + endpoint.name();
    }
}
