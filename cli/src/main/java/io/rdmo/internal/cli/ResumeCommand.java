package io.rdmo.internal.cli;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.RingRepair;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.worker.Salvage;
import io.rdmo.internal.worker.ShutdownMarks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "resume",
        description = {
            "Ends a pause, lifts a hold, or goes on past damage.",
            "Endpoints that were paused by name stay paused when their target resumes."
        },
        footer = "  rdmo resume --endpoint sensor-7")
final class ResumeCommand extends Subcommand {
    @Option(names = "--endpoint", paramLabel = "NAME", description = "Ends the pause of this endpoint.")
    @Nullable
    String endpoint;

    @Option(
            names = "--skip-damage",
            description = "First gives up what is damaged, and records each gap. Lost requests count as refused. With"
                    + " --endpoint it looks only at that queue.")
    boolean skipDamage;

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        if (skipDamage) {
            location.directory("resume --skip-damage");
        }
        try (Backend backend = location.open()) {
            TargetBackend target = location.target(backend);
            if (skipDamage && target instanceof LocalTarget local) {
                skipDamage(local, terminal);
            }
            if (endpoint == null) {
                if (target instanceof LocalTarget local) {
                    ShutdownMarks.holdIfUncleanAndUnserved(local.store());
                    repairRings(local, location.directory("resume"), terminal);
                }
                Optional<String> hold = target.resumeAsOperator();
                if (hold.isPresent()) {
                    throw new IOException(
                            "the pause has ended, but target " + target.name() + " is still held: " + hold.get());
                }
                terminal.result("resumed target " + target.name());
            } else {
                boolean isTargetPaused = target.resume(TargetLocation.endpoint(target, endpoint));
                terminal.result("resumed endpoint " + endpoint);
                if (isTargetPaused) {
                    terminal.tell("target " + target.name() + " is still paused");
                }
            }
        }
        return Exit.DONE;
    }

    /** Damaged history must not keep the operator from lifting a hold. Any other failure stops the resume. */
    private static void repairRings(LocalTarget target, Path directory, Terminal terminal) throws IOException {
        Path temporary = Path.of(terminal.variable("TMPDIR").orElse(System.getProperty("java.io.tmpdir")));
        try {
            // A container may be able to write nothing but its volume.
            RingRepair.run(target.store(), Files.isWritable(temporary) ? temporary : directory, terminal::tell);
        } catch (IOException | UncheckedIOException e) {
            String fault = "the held rings cannot be checked against history: " + Failures.explain(e);
            Throwable cause = e instanceof UncheckedIOException ? e.getCause() : e;
            if (!(cause instanceof Damage || cause instanceof NoSuchFileException)) {
                throw new IOException(
                        fault + "; nothing was resumed: set TMPDIR to a folder with room for the rings, or drop them",
                        e);
            }
            terminal.tell(fault);
        }
    }

    private void skipDamage(LocalTarget target, Terminal terminal) throws IOException {
        List<String> gaps = new ArrayList<>();
        Salvage salvage = new Salvage(target.store(), gaps::add);
        try {
            if (endpoint == null) {
                salvage.skipEverywhere();
            } else {
                salvage.skipInQueue(target.store().endpoint(TargetLocation.endpoint(target, endpoint)));
            }
        } finally {
            for (String gap : gaps) {
                terminal.result("gap in " + gap);
            }
        }
        if (gaps.isEmpty()) {
            terminal.result("found no damage");
        }
    }
}
