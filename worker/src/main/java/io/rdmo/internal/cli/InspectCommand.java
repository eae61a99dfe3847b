package io.rdmo.internal.cli;

import io.rdmo.internal.history.History;
import io.rdmo.internal.history.Inspection;
import io.rdmo.internal.history.RegionNames;
import io.rdmo.internal.history.print.JsonLines;
import io.rdmo.internal.history.print.TextLines;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "inspect",
        description = {
            "Prints the recorded requests in the order they ran, and then the pending ones.",
            "Each has its time, endpoint, sequence, writer and status, and where it landed. Pauses, restarts and gaps"
                    + " stand between them. It exits 1 if the record has a gap."
        },
        footer = "  rdmo inspect --region table --offset 4k --length 64 --since 10m")
final class InspectCommand extends HistoryCommand {
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    @Option(names = "--json", description = "Prints JSON Lines, which send accepts.")
    boolean json;

    @Option(names = "--follow", description = "Goes on printing requests as they run, in place of the pending ones.")
    boolean follow;

    @Mixin
    FilterOptions filters = new FilterOptions();

    @Override
    boolean readsMemory() {
        return false;
    }

    @Override
    boolean printsAsItGoes() {
        return true;
    }

    @Override
    int run(History history, Reach reach, ProgressLine progress, Terminal terminal) throws IOException {
        RegionNames regions = new RegionNames(history);
        LinePrinter printer =
                new LinePrinter(json ? new JsonLines(regions) : new TextLines(regions), history, terminal);
        Inspection inspection = new Inspection(history, filters.filter(history, follow), printer);
        if (!history.isComplete()) {
            terminal.tell("older history has expired, so this starts in the middle");
        }
        inspection.catchUp();
        while (follow && printer.flush() && !Thread.currentThread().isInterrupted()) {
            progress.finish();
            LockSupport.parkNanos(POLL_NANOS);
            inspection.catchUp();
        }
        if (!follow) {
            inspection.tellPending();
        }
        printer.flush();
        return inspection.hasGap() ? Exit.REFUSED : Exit.DONE;
    }
}
