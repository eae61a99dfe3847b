package io.rdmo.internal.cli.base;

import java.util.function.IntSupplier;

/** While open, makes SIGTERM and SIGINT stop a command cleanly, and exit with the status that the stop returns. */
public final class OnSignal implements AutoCloseable {
    private final Thread hook;

    public OnSignal(IntSupplier stop) {
        // Left alone, the JVM would exit with 128 plus the signal, which service managers take for a failure.
        hook = new Thread(() -> Runtime.getRuntime().halt(stop.getAsInt()), "rdmo-stop");
        Runtime.getRuntime().addShutdownHook(hook);
    }

    @Override
    public void close() {
        forget(hook);
    }

    public static void forget(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException signalled) {
            // The hook is running, and the process is about to end.
        }
    }
}
