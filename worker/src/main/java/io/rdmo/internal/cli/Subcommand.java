package io.rdmo.internal.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that does something. picocli sets its fields, and then calls it. */
@Command(sortOptions = false, sortSynopsis = false, footerHeading = "%nExample:%n")
abstract class Subcommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    /** Returns the exit status. */
    abstract int run(Place place, Terminal terminal) throws IOException, TimeoutException;

    @Override
    public final Integer call() throws IOException, TimeoutException {
        RdmoCommand root = (RdmoCommand) spec.root().userObject();
        return run(root.place(), root.terminal());
    }
}
