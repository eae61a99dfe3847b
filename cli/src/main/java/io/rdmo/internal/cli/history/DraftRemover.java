package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.OnSignal;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Path;

/** While open, removes a half-written result, which may be huge, if a signal ends the process. */
final class DraftRemover implements AutoCloseable {
    private final Thread hook;

    DraftRemover(Path draft) {
        hook = new Thread(() -> remove(draft), "rdmo-sweep");
        Runtime.getRuntime().addShutdownHook(hook);
    }

    private static void remove(Path draft) {
        try {
            // The command is still running, but cannot add a file once the removal has renamed the directory.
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
