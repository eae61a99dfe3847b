package io.rdmo.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;

/** What a test needs of its machine. Without it the test is skipped, except in CI, where it fails. */
public final class Needs {
    private Needs() {}

    public static void require(boolean present, String what) {
        if (Boolean.parseBoolean(System.getenv("CI"))) {
            assertThat(present).as("this machine has %s", what).isTrue();
        }
        assumeTrue(present, "needs " + what);
    }

    /** Requires that a command can run under that wrapper. */
    public static void requireWrapper(List<String> wrapper, String what) throws InterruptedException {
        List<String> command = new ArrayList<>(wrapper);
        command.add("true");
        try {
            Process trial =
                    new ProcessBuilder(command).redirectError(Redirect.DISCARD).start();
            require(trial.waitFor() == 0, what);
        } catch (IOException missing) {
            require(false, what);
        }
    }
}
