package io.rdmo.internal.cli.base;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

/** A command that has an action of its own. picocli sets the fields, and then calls the command. */
@Command(sortOptions = false, sortSynopsis = false, footerHeading = "%nExample:%n")
public abstract class Subcommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    /** Returns the exit status. */
    protected abstract int run(TargetLocation location, Terminal terminal) throws IOException, TimeoutException;

    /** Refuses the options of the network that this command would ignore. */
    protected void check(NetworkOptions network) {
        if (network.worker == null) {
            network.requireNone("--worker");
        }
    }

    protected TargetLocation location(SharedOptions root, @Nullable Duration timeout) {
        return root.location(timeout);
    }

    public final SharedOptions root() {
        return (SharedOptions) spec.root().userObject();
    }

    @Override
    public final Integer call() throws IOException, TimeoutException {
        SharedOptions root = root();
        check(root.network);
        OptionSpec timeout = spec.commandLine().getParseResult().matchedOption("--timeout");
        return run(location(root, timeout == null ? null : timeout.getValue()), root.terminal());
    }
}
