package io.rdmo.internal.cli;

import io.rdmo.internal.worker.Supervisor;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "worker",
        description = {
            "Serves every target in the directory until SIGTERM or SIGINT.",
            "It finds new targets and endpoints by itself, and logs a line with \"ready\" to standard error. A directory"
                    + " has one worker."
        },
        footer = "  rdmo worker --threads 2")
final class WorkerCommand extends Subcommand {
    @Option(
            names = "--threads",
            paramLabel = "N",
            description = "Spreads the targets over 1 to 64 threads. Each target has one. Default: 1.")
    int threads = 1;

    @Override
    int run(Place place, Terminal terminal) throws IOException {
        Logger log = LoggerFactory.getLogger("rdmo");
        Supervisor supervisor = Supervisor.start(place.directory(), threads);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(supervisor, log), "rdmo-stop"));
        log.info(
                "ready: process {} serves {}",
                ProcessHandle.current().pid(),
                place.directory().toAbsolutePath());
        return awaitStatus(supervisor);
    }

    private static void stop(Supervisor supervisor, Logger log) {
        supervisor.close();
        log.info("stopped");
        // Left alone, the JVM would exit with 128 plus the signal, which service managers take for a failure.
        Runtime.getRuntime().halt(awaitStatus(supervisor));
    }

    private static int awaitStatus(Supervisor supervisor) {
        return supervisor.awaitStop().isEmpty() ? Exit.DONE : Exit.UNAVAILABLE;
    }
}
