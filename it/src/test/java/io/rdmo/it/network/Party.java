package io.rdmo.it.network;

import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.RejectedException;
import io.rdmo.UnavailableException;
import io.rdmo.UnknownOutcomeException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** What the child processes share. Their arguments are a directory, the worker's address, a timeout in ms, and their own. */
final class Party {
    /** In the working directory, where a test wants one. */
    static final String TOKEN_FILE = "token";

    /** In the working directory, where a test wants libfabric. */
    static final String FABRIC_FILE = "fabric";

    static final String MAIN_TARGET = "main";
    static final String SECOND_TARGET = "second";

    private Party() {}

    static FabricOptions options(String[] arguments) {
        FabricOptions options = FabricOptions.defaults().withTimeout(Duration.ofMillis(Long.parseLong(arguments[2])));
        if (Files.exists(Path.of(FABRIC_FILE))) {
            options = options.withProvider("auto");
        }
        return Files.exists(Path.of(TOKEN_FILE)) ? options.withTokenFile(Path.of(TOKEN_FILE)) : options;
    }

    static Rdmo connect(String[] arguments) {
        return Rdmo.connect(arguments[1], options(arguments));
    }

    /** Calls until it works, and prints why each call did not. */
    static <T> T persist(Supplier<T> call) {
        while (true) {
            try {
                return call.get();
            } catch (UnavailableException | UnknownOutcomeException | RejectedException e) {
                IO.println("waited: " + e.getMessage());
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
            }
        }
    }

    /** Runs some work on a thread of its own, which does not keep a failed process alive. */
    static FutureTask<Void> begin(Runnable work) {
        FutureTask<Void> task = new FutureTask<>(work, null);
        Thread.ofPlatform().daemon().start(task);
        return task;
    }

    /** Is done once the test has ended this process's input. */
    static Future<?> ending() {
        return begin(IO::readln);
    }
}
