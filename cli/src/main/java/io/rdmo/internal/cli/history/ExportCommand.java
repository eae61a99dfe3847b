package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.OnSignal;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.Export;
import io.rdmo.internal.history.GapSummary;
import io.rdmo.internal.history.ProgressListener;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.FileCreator;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        description = {
            "Copies a target with its regions, history and backlog, as it was at one moment.",
            "The worker may run on meanwhile. The copy is a directory of its own, for --dir here or elsewhere. It exits 1"
                    + " if the record has a gap, but still writes the copy."
        },
        footer = {
            "  rdmo export backup --all",
            "  rdmo export incident",
            "  rdmo blame table --offset 77248 --dir incident"
        })
public final class ExportCommand extends RecordCommand {
    /** What to report about one target's copy. */
    private record Exported(String target, Collection<StoredRegion> leftOut, GapSummary losses) {}

    @Parameters(paramLabel = "OUT", description = "A new or empty directory.")
    Path out = Path.of("");

    @Option(names = "--all", description = "Copies every target, each at a moment of its own, or else none.")
    boolean all;

    @Override
    boolean readsMemory() {
        return true;
    }

    @Override
    Directory observe(TargetLocation location) throws IOException {
        Path path = location.directory("export");
        if (all && root().namesTarget()) {
            throw new IllegalArgumentException("--all copies every target, and --target one: give only one of them");
        } else if (all && Files.isDirectory(path) && !Directory.exists(path)) {
            throw nothingToExport(path);
        }
        return super.observe(location);
    }

    private static IllegalArgumentException nothingToExport(Path directory) {
        return new IllegalArgumentException(directory + " has no targets yet, so there is nothing to export");
    }

    @Override
    int run(
            TargetLocation location,
            Directory directory,
            Route.@Nullable Remote worker,
            ProgressLine progress,
            Terminal terminal)
            throws IOException {
        List<TargetStore> targets = all ? everyTarget(directory) : List.of(location.target(directory));
        Path destination = outputDirectory(out, targets.getFirst());
        if (!Disk.list(destination).isEmpty()) {
            throw new IllegalArgumentException(out + " is not empty: export into a new directory");
        }
        Path draft = Disk.hiddenSibling(destination.resolve("draft"));
        List<Exported> exported = new ArrayList<>();
        try (OnSignal _ = OnSignal.remove(draft)) {
            FileCreator.FORCED.directory(draft);
            try (Directory copy = Directory.open(draft)) {
                for (TargetStore target : targets) {
                    exported.add(export(target, copy, worker, progress));
                }
            }
            Disk.forceTree(draft);
            Directory.move(draft, destination);
        } finally {
            Disk.deleteTree(draft);
        }
        progress.finish();
        boolean hasGap = false;
        for (Exported copy : exported) {
            hasGap |= report(copy, terminal);
        }
        return hasGap ? Exit.REFUSED : Exit.DONE;
    }

    private List<TargetStore> everyTarget(Directory directory) throws IOException {
        List<TargetStore> targets = new ArrayList<>();
        for (String name : directory.targetNames()) {
            try {
                targets.add(directory.target(name));
            } catch (IOException e) {
                throw failure(name, e);
            }
        }
        if (targets.isEmpty()) {
            throw nothingToExport(directory.path());
        }
        return targets;
    }

    private Exported export(
            TargetStore target, Directory copy, Route.@Nullable Remote worker, ProgressListener progressListener)
            throws IOException {
        try (LiveMemory reach = new LiveMemory(target, worker)) {
            Export export = Export.of(target, copy.makeTarget(target.name()), reach::openAsItIs, progressListener);
            return new Exported(target.name(), export.leftOut(), export.losses());
        } catch (IOException e) {
            throw failure(target.name(), e);
        }
    }

    private IOException failure(String target, IOException cause) {
        String wayOut = all && cause instanceof Damage
                ? "; repair or drop that target, or export each of the others with --target"
                : "";
        return new IOException(
                "nothing was exported, because target " + target + " cannot be copied: " + Failures.explain(cause)
                        + wayOut,
                cause);
    }

    /** Returns whether the target's record has a gap. */
    private boolean report(Exported copy, Terminal terminal) {
        String prefix = all ? "target " + copy.target + ": " : "";
        for (StoredRegion region : copy.leftOut) {
            terminal.tell(prefix + "region " + region.name() + " has only its history in the copy: "
                    + LiveMemory.whyNot(region));
        }
        terminal.tell("exported target " + copy.target + " to " + out);
        return tell(prefix, copy.losses, terminal);
    }
}
