package io.rdmo.internal.cli;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "resume",
        description = {"Ends a pause.", "Endpoints that were paused by name stay paused when their target resumes."},
        footer = "  rdmo resume --endpoint sensor-7")
final class ResumeCommand extends Subcommand {
    @Option(names = "--endpoint", paramLabel = "NAME", description = "Ends the pause of this endpoint.")
    @Nullable
    String endpoint;

    @Override
    int run(Place place, Terminal terminal) throws IOException {
        try (Directory directory = place.open()) {
            TargetStore target = place.target(directory);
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
}
