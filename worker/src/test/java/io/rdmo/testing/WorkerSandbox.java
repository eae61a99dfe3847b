package io.rdmo.testing;

import io.rdmo.worker.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A sandbox that can run a worker on its directory, in this JVM. */
public final class WorkerSandbox extends ClientSandbox {
    private Worker worker;

    public void startWorker() {
        startWorker(1);
    }

    public void startWorker(int threads) {
        startWorker(Worker.builder().threads(threads));
    }

    public void startWorker(Worker.Builder settings) {
        try {
            worker = own(settings.start(directory()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void stopWorker() {
        worker.close();
    }

    public void restartWorker() {
        stopWorker();
        startWorker();
    }
}
