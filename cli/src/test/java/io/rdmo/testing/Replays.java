package io.rdmo.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.Commands;
import java.nio.file.Path;

/** Holds a target's memory to its own record. */
public final class Replays {
    private Replays() {}

    /** Fails on a gap, or unless each of those regions matches in all that is covered. Returns what the command said. */
    public static String assertMatch(Path directory, String target, String... regions) {
        Commands.Result result = Commands.run(directory, "replay", "--verify", "--target", target);
        assertThat(result.err()).doesNotContain("gap").contains("replayed");
        for (String region : regions) {
            assertThat(result.out().lines()).anyMatch(line -> line.startsWith(region + ": memory matches"));
        }
        return result.out();
    }
}
