package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.OnSignal;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Path;

/** Until it is closed, has a signal that ends the process also remove a half-made result, which may be huge. */
final class DraftRemover implements AutoCloseable {
    private final Thread hook;

    DraftRemover(Path draft) {
        hook = new Thread(() -> remove(draft), "rdmo-sweep");
        Runtime.getRuntime().addShutdownHook(hook);
    }

    private static void remove(Path draft) {
        try {
            // The command is still running, and finds no way to add a file once the name has changed.
            Disk.removeDirectory(draft);
        } catch (IOException goneAlready) {
            return;
        }
    }

    @Override
    public void close() {
        OnSignal.forget(hook);
    }
}
