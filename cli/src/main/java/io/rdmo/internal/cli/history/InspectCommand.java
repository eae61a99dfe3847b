package io.rdmo.internal.cli.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.Filter;
import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Inspection;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.history.page.Page;
import io.rdmo.internal.history.print.JsonLines;
import io.rdmo.internal.history.print.TextLines;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.FileCreator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "inspect",
        description = {
            "Prints the recorded requests in the order they ran, and then the pending ones.",
            "Each has its time, endpoint, sequence, writer and status, and where it landed. Pauses, restarts and gaps"
                    + " appear between the requests. It exits 1 if the record has a gap."
        },
        footer = "  rdmo inspect --region table --offset 4k --length 64 --since 10m")
public final class InspectCommand extends HistoryCommand {
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    @Option(names = "--json", description = "Prints JSON Lines, which send accepts.")
    boolean json;

    @Option(names = "--follow", description = "Goes on printing requests as they run, in place of the pending ones.")
    boolean follow;

    @Option(
            names = "--html",
            paramLabel = "FILE",
            description = "Writes a page with a timeline and a map of each region.")
    @Nullable
    Path html;

    @Mixin
    FilterOptions filters = new FilterOptions();

    @Override
    boolean readsMemory() {
        return false;
    }

    @Override
    boolean printsAsItGoes() {
        return html == null;
    }

    @Override
    int run(History history, LiveMemory reach, ProgressLine progress, Terminal terminal) throws IOException {
        Filter filter = filters.filter(history, follow);
        if (!history.isComplete()) {
            terminal.tell("older history has expired, so this starts in the middle");
        }
        boolean hasGap = html == null ? print(filter, history, progress, terminal) : draw(html, filter, history);
        progress.finish();
        if (hasGap) {
            terminal.tell("the record has a gap");
        }
        return hasGap ? Exit.REFUSED : Exit.DONE;
    }

    /** Returns whether there was a gap. */
    private boolean draw(Path file, Filter filter, History history) throws IOException {
        if (json || follow) {
            throw new IllegalArgumentException("--html goes with neither --json nor --follow");
        } else if (Files.isDirectory(file) || !Files.isDirectory(Disk.parent(file))) {
            throw new IllegalArgumentException("--html " + file + " is not a file in a directory that exists");
        } else if (Files.exists(file, LinkOption.NOFOLLOW_LINKS) && !Page.isOne(file)) {
            throw new IllegalArgumentException(
                    file + " exists, and is not an earlier page: remove it, or choose another");
        }
        Path real = outputDirectory(Disk.parent(file), history.target()).resolve(file.getFileName());
        Page page = new Page(history, filter);
        Inspection inspection = new Inspection(history, filter, page);
        inspection.finish();
        byte[] bytes = page.html().getBytes(UTF_8);
        history.requireRetained();
        FileCreator.UNFORCED.replace(real, bytes);
        return inspection.hasGap();
    }

    /** Returns whether there was a gap. */
    private boolean print(Filter filter, History history, ProgressLine progress, Terminal terminal) throws IOException {
        RegionNames regions = new RegionNames(history);
        LinePrinter printer =
                new LinePrinter(json ? new JsonLines(regions) : new TextLines(regions), history, terminal);
        Inspection inspection = new Inspection(history, filter, printer);
        if (follow) {
            inspection.catchUp();
            while (printer.flush() && !Thread.currentThread().isInterrupted()) {
                progress.finish();
                LockSupport.parkNanos(POLL_NANOS);
                inspection.catchUp();
            }
        } else {
            inspection.finish();
        }
        printer.flush();
        return inspection.hasGap();
    }
}
