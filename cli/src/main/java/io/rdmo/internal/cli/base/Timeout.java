package io.rdmo.internal.cli.base;

import java.time.Duration;
import picocli.CommandLine.Option;

/** The option of every command that waits for the worker. */
public final class Timeout {
    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Durations.class,
            description = "The limit of each wait for the worker, such as 500ms or 5s. Default: 30s.")
    public Duration limit = Duration.ofSeconds(30);
}
