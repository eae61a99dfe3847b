package io.rdmo.it.process;

import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Path;

/** Serves a directory until its input ends. */
final class WorkerMain {
    private WorkerMain() {}

    public static void main(String[] arguments) throws IOException {
        try (Worker _ = Worker.start(Path.of(arguments[0]))) {
            IO.println("ready");
            System.in.readAllBytes();
        }
    }
}
