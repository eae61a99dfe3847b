package io.rdmo.internal.cli.base;

import io.rdmo.internal.store.Directory;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options that every command takes, and the location that they name. */
public abstract class SharedOptions {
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
    public NetworkOptions network = new NetworkOptions();

    protected SharedOptions(Terminal terminal) {
        this.terminal = terminal;
    }

    Terminal terminal() {
        return terminal;
    }

    /** @param timeout the command's {@code --timeout}, or null if none was given */
    TargetLocation location(@Nullable Duration timeout) {
        return new TargetLocation(route(timeout), target != null ? target : TargetLocation.DEFAULT);
    }

    /** The target's location in the local directory, ignoring {@code --worker}. */
    public TargetLocation nearPlace() {
        return new TargetLocation(near(), target != null ? target : TargetLocation.DEFAULT);
    }

    public boolean namesTarget() {
        return target != null;
    }

    public boolean namesDirectory() {
        return directory != null || terminal.variable("RDMO_DIR").isPresent() || Directory.exists(defaultDirectory());
    }

    private Route near() {
        return new Route.Local(directory != null ? directory : defaultDirectory());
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
        return terminal.variable("RDMO_DIR")
                .map(value -> PathNames.ofVariable("RDMO_DIR", value))
                .orElse(Path.of(home, ".local", "state", "rdmo"));
    }
}
