package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.Export;
import io.rdmo.internal.history.History;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Maker;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        description = {
            "Copies a target with its regions, history and backlog, as it was at one moment.",
            "The worker may run on meanwhile. The copy is a directory of its own, for --dir here or elsewhere. It exits 1"
                    + " if the record has a gap, and makes the copy all the same."
        },
        footer = {"  rdmo export incident", "  rdmo blame table --offset 77248 --dir incident"})
public final class ExportCommand extends HistoryCommand {
    @Parameters(paramLabel = "OUT", description = "A new or empty directory.")
    Path out = Path.of("");

    @Override
    boolean readsMemory() {
        return true;
    }

    @Override
    int run(History history, Reach reach, ProgressLine progress, Terminal terminal) throws IOException {
        Path directory = outputDirectory(out, history);
        if (!Disk.list(directory).isEmpty()) {
            throw new IllegalArgumentException(out + " is not empty: export into a new directory");
        }
        Path draft = Disk.hiddenSibling(directory.resolve("draft"));
        Export export;
        try (DraftRemover _ = new DraftRemover(draft)) {
            Maker.FORCED.directory(draft);
            try (Directory copy = Directory.open(draft)) {
                export = new Export(history, copy.target(history.target().name()), reach::open);
                export.run();
                history.close();
                export.check(progress);
            }
            Disk.forceTree(draft);
            Directory.move(draft, directory);
        } finally {
            Disk.deleteTree(draft);
        }
        progress.finish();
        for (StoredRegion region : export.leftOut()) {
            terminal.tell("region " + region.name() + " has only its history in the copy: " + Reach.whyNot(region));
        }
        terminal.tell("exported target " + history.target().name() + " to " + out);
        return tell(export.losses(), terminal) ? Exit.REFUSED : Exit.DONE;
    }
}
