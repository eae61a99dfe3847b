package io.rdmo.it.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a shell of its own. */
abstract class ShellTest {
    @TempDir
    Path scratch;

    Shell shell;

    /** A Maven run that stops before packaging leaves the launcher to build, and to say so. */
    @BeforeAll
    static void letTheLauncherBuild(@TempDir Path scratch) throws IOException, InterruptedException {
        try (Shell first = new Shell(scratch)) {
            first.start("rdmo --help").expect(0);
        }
    }

    @BeforeEach
    void openShell() {
        shell = new Shell(scratch);
    }

    @AfterEach
    void closeShell() {
        shell.close();
    }
}
