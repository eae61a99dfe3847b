package io.rdmo.internal.cli;

import java.time.Duration;
import picocli.CommandLine.Option;

/** The option of every command that waits for the worker. */
final class Timeout {
    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Durations.class,
            description = "The limit of each wait for the worker, such as 500ms or 5s. Default: 30s.")
    Duration limit = Duration.ofSeconds(30);
}
