package io.rdmo.internal.cli.demo;

import io.rdmo.internal.worker.Settings;
import io.rdmo.internal.worker.Supervisor;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** The worker's process. Unlike {@code rdmo worker} it stops when its input ends, so it cannot outlive the demo. */
final class DemoWorker {
    private DemoWorker() {}

    /** The argument is the directory. Prints a line once the worker serves the directory. */
    static void main(String[] arguments) throws IOException {
        try (Supervisor _ = Supervisor.start(Path.of(arguments[0]), Settings.DEFAULTS)) {
            System.out.println();
            System.in.transferTo(OutputStream.nullOutputStream());
        }
    }
}
