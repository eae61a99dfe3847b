package io.rdmo.internal.cli;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.TargetStore;
import io.rdmo.internal.worker.Salvage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "resume",
        description = {
            "Ends a pause, or goes on past damage.",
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
    int run(Place place, Terminal terminal) throws IOException {
        try (Directory directory = place.open()) {
            TargetStore target = place.target(directory);
            if (skipDamage) {
                skipDamage(target, terminal);
            }
            if (endpoint == null) {
                target.resume();
                terminal.result("resumed target " + target.name());
            } else {
                Place.endpoint(target, endpoint).resume();
                terminal.result("resumed endpoint " + endpoint);
                if (target.control().isPaused()) {
                    terminal.tell("target " + target.name() + " is still paused");
                }
            }
        }
        return Exit.DONE;
    }

    private void skipDamage(TargetStore target, Terminal terminal) throws IOException {
        List<String> gaps = new ArrayList<>();
        Salvage salvage = new Salvage(target, gaps::add);
        try {
            if (endpoint == null) {
                salvage.skipEverywhere();
            } else {
                salvage.skipInQueue(Place.endpoint(target, endpoint));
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
