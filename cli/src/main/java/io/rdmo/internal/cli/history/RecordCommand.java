package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.cli.base.SharedOptions;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.GapSummary;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A command that reads a directory's history. Needs no worker and no write permission, and changes nothing. */
abstract class RecordCommand extends Subcommand {
    /**
     * Returns the exit status.
     *
     * @param worker null unless one was named, through which to reach the regions of other hosts
     */
    abstract int run(
            TargetLocation location,
            Directory directory,
            Route.@Nullable Remote worker,
            ProgressLine progress,
            Terminal terminal)
            throws IOException;

    /** Whether the command reads live memory, and so can use {@code --worker} to reach regions on other hosts. */
    abstract boolean readsMemory();

    /** Whether the command prints while it works, so that a progress bar on the same screen would garble the output. */
    boolean printsAsItGoes() {
        return false;
    }

    Directory observe(TargetLocation location) throws IOException {
        return location.observe();
    }

    @Override
    protected final TargetLocation location(SharedOptions root, @Nullable Duration timeout) {
        return root.nearPlace();
    }

    @Override
    protected final int run(TargetLocation location, Terminal terminal) throws IOException {
        NetworkOptions network = root().network;
        if (network.worker != null && !(readsMemory() && root().namesDirectory())) {
            throw new IllegalArgumentException("history is in the worker's directory: run this on its host, or on an"
                    + " export, with --dir" + (readsMemory() ? "; --worker then reaches exposed regions" : " alone"));
        }
        Route.Remote far = network.worker == null ? null : network.route(network.worker, null);
        try (Directory directory = observe(location);
                ProgressLine progress = ProgressLine.on(terminal, !(printsAsItGoes() && terminal.isScreen()))) {
            return run(location, directory, far, progress, terminal);
        } catch (InternalError e) {
            throw new IOException("a mapped file has been cut short, or the disk that this writes to is full", e);
        }
    }

    /** Reports each gap, and returns whether there was any. */
    static boolean tell(GapSummary losses, Terminal terminal) {
        return tell("", losses, terminal);
    }

    /** Reports each gap after a prefix, and returns whether there was any. */
    static boolean tell(String prefix, GapSummary losses, Terminal terminal) {
        losses.listed().forEach(gap -> terminal.tell(prefix + "gap: " + gap));
        if (losses.count() > GapSummary.LISTED) {
            terminal.tell(
                    prefix + "and " + (losses.count() - GapSummary.LISTED) + " more gaps, which rdmo inspect lists");
        }
        return losses.count() > 0;
    }

    /** Creates the output directory if need be. Refuses a path inside the directory being read. */
    static Path outputDirectory(Path path, TargetStore read) throws IOException {
        if (path.toString().isEmpty()) {
            throw new IllegalArgumentException("the output path is empty: name a directory");
        } else if (Files.exists(path) && !Files.isDirectory(path)) {
            throw new IllegalArgumentException(path + " is not a directory");
        }
        Path existing = path.toAbsolutePath();
        while (!Files.exists(existing)) {
            existing = Disk.parent(existing);
        }
        Path real = existing.toRealPath()
                .resolve(existing.relativize(path.toAbsolutePath()))
                .normalize();
        if (read.isInItsDirectory(real)) {
            throw new IllegalArgumentException(path + " is among rdmo's own files: choose a place outside them");
        }
        Disk.makeDirectories(real);
        return real;
    }
}
