package io.rdmo.worker;

import io.rdmo.internal.worker.Supervisor;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The worker that {@code rdmo worker} runs, inside the caller's JVM. It serves every target in a directory, those made
 * later too, and logs through SLF4J. Its threads are named {@code rdmo-*}, and end at {@link #close}.
 *
 * {@snippet :
 * try (Worker worker = Worker.start(directory); Rdmo rdmo = Rdmo.open(directory)) {
 *     codeUnderTest.run(rdmo);
 * }
 * }
 */
public final class Worker implements AutoCloseable {
    private final Supervisor supervisor;

    private Worker(Supervisor supervisor) {
        this.supervisor = supervisor;
    }

    /**
     * Starts a worker that applies all requests on one thread. It makes the directory if need be.
     *
     * @throws IOException if the directory has a worker or cannot be used, or if the JVM lacks flags, which the message
     *     lists
     */
    public static Worker start(Path directory) throws IOException {
        return start(directory, 1);
    }

    /**
     * Likewise, spreading the targets over that many threads. Each target has one.
     *
     * @throws IllegalArgumentException unless there are 1 to 64
     */
    public static Worker start(Path directory, int threads) throws IOException {
        return new Worker(Supervisor.start(directory, threads));
    }

    /** Finishes the requests under way, and frees the directory for another worker. The rest stay queued. */
    @Override
    public void close() {
        supervisor.close();
    }
}
