package io.rdmo.internal.cli;

import io.rdmo.internal.worker.Settings;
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
        footer = "  rdmo worker --threads 2 --retain 8GiB")
final class WorkerCommand extends Subcommand {
    @Option(
            names = "--threads",
            paramLabel = "N",
            description = "Spreads the targets over 1 to 64 threads. Each target has one. Default: 1.")
    int threads = Settings.DEFAULTS.threads();

    @Option(
            names = "--retain",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "The applied history that each target keeps. The oldest goes first. Default: 1GiB.")
    long retainBytes = Settings.DEFAULTS.retainBytes();

    @Option(
            names = "--backlog",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "What each endpoint may have unapplied before its writer waits. Default: 256MiB.")
    long backlogBytes = Settings.DEFAULTS.backlogBytes();

    @Option(
            names = "--sync",
            description = "Forces each group to disk, so what a flush has answered survives power loss.")
    boolean sync;

    @Override
    int run(Place place, Terminal terminal) throws IOException {
        Logger log = LoggerFactory.getLogger("rdmo");
        Supervisor supervisor =
                Supervisor.start(place.directory(), new Settings(threads, retainBytes, backlogBytes, sync));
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
