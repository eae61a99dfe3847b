package io.rdmo.examples;

import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Threads that stand in for the processes of a real deployment. */
final class Threads {
    private Threads() {}

    /** Runs the task once for each number below the count, each on its own thread. */
    static CompletableFuture<Void> start(int count, IntConsumer task) {
        return CompletableFuture.allOf(IntStream.range(0, count)
                .mapToObj(n -> CompletableFuture.runAsync(
                        () -> task.accept(n), Thread.ofPlatform().daemon()::start))
                .toArray(CompletableFuture<?>[]::new));
    }
}
