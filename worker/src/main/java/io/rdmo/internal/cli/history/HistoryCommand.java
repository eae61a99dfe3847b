package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.Place;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.cli.base.SharedOptions;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.Author;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Losses;
import io.rdmo.internal.history.print.Times;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.site.LocalTarget;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A command that reads a target's record. It needs no worker and no right to write there, and it changes nothing. */
abstract class HistoryCommand extends Subcommand {
    /** Returns the exit status. */
    abstract int run(History history, Reach reach, ProgressLine progress, Terminal terminal) throws IOException;

    /** Whether it reads live memory, for which {@code --worker} can reach the regions of other hosts. */
    abstract boolean readsMemory();

    /** Whether its result goes to standard output as it works, where a progress bar on the same screen would mix in. */
    boolean printsAsItGoes() {
        return false;
    }

    @Override
    protected final Place place(SharedOptions root, @Nullable Duration timeout) {
        return root.nearPlace();
    }

    @Override
    protected final int run(Place place, Terminal terminal) throws IOException {
        NetworkOptions network = root().network;
        if (network.worker != null && !(readsMemory() && root().namesDirectory())) {
            throw new IllegalArgumentException("history is in the worker's directory: run this on its host, or on an"
                    + " export, with --dir" + (readsMemory() ? "; --worker then reaches exposed regions" : " alone"));
        }
        Route.Far far = network.worker == null ? null : network.route(network.worker, null);
        try (Directory directory = place.observe();
                ProgressLine progress = ProgressLine.on(terminal, !(printsAsItGoes() && terminal.isScreen()));
                Reach reach = new Reach(place.target(directory), far);
                History history = new History(place.target(directory), progress)) {
            progress.begin("reading history");
            return run(history, reach, progress, terminal);
        } catch (InternalError e) {
            throw new IOException("a mapped file has been cut short, or the disk that this writes to is full", e);
        }
    }

    static StoredRegion region(History history, String name) throws IOException {
        return Place.region(new LocalTarget(history.target()), name);
    }

    /** Tells of each gap, and returns whether there was any. */
    static boolean tell(Losses losses, Terminal terminal) {
        losses.listed().forEach(gap -> terminal.tell("gap: " + gap));
        if (losses.count() > Losses.LISTED) {
            terminal.tell("and " + (losses.count() - Losses.LISTED) + " more gaps, which rdmo inspect lists");
        }
        return losses.count() > 0;
    }

    /** Such as {@code scatter sensor-7:41 (812@edge) at 2026-03-01T09:30:00.125Z}. */
    static String name(Author author, History history) throws IOException {
        return OpsTable.nameOf(author.op()) + " " + history.nameOf(author.endpoint()) + ":" + author.sequence() + " ("
                + history.writerOf(author.endpoint(), author.queuePosition()) + ") at " + Times.of(author.timeMillis());
    }

    /** Refuses a place for results that is inside the directory being read, and makes it if need be. */
    static Path outputDirectory(Path path, History history) throws IOException {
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
        if (history.target().isInItsDirectory(real)) {
            throw new IllegalArgumentException(path + " is among rdmo's own files: choose a place outside them");
        }
        Disk.makeDirectories(real);
        return real;
    }
}
