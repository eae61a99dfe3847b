package io.rdmo.it.network;

import io.rdmo.worker.Worker;
import java.nio.file.Path;

/** A {@link Party} that listens at the address, with the timeout as its lease, until its input ends. */
public final class WorkerMain {
    private WorkerMain() {}

    public static void main(String[] arguments) throws Exception {
        try (Worker worker =
                Worker.builder().listen(arguments[1], Party.options(arguments)).start(Path.of(arguments[0]))) {
            IO.println("ready " + worker.address().orElseThrow());
            Party.ending().get();
        }
    }
}
