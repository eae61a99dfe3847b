package io.rdmo.internal.cli.base;

import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.IntSupplier;

/** A shutdown hook that is in place while this object is open. */
public final class OnSignal implements AutoCloseable {
    private final Thread hook;

    private OnSignal(String name, Runnable work) {
        hook = new Thread(work, name);
        Runtime.getRuntime().addShutdownHook(hook);
    }

    /** Makes SIGTERM and SIGINT stop a command cleanly, and exit with the status that the stop returns. */
    public static OnSignal stop(IntSupplier stop) {
        // Left alone, the JVM would exit with 128 plus the signal, which service managers take for a failure.
        return new OnSignal("rdmo-stop", () -> Runtime.getRuntime().halt(stop.getAsInt()));
    }

    /** Removes a half-written result, which may be huge, if a signal ends the process. */
    public static OnSignal remove(Path draft) {
        return new OnSignal("rdmo-sweep", () -> {
            try {
                // The command is still running, but cannot add a file once the removal has renamed the directory.
                Disk.removeDirectory(draft);
            } catch (IOException goneAlready) {
                return;
            }
        });
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException signalled) {
            // The hook is running, and the process is about to end.
        }
    }
}
