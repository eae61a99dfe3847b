package io.rdmo.bench;

import java.io.IOException;
import java.util.Map;

/** One system doing one case, a round at a time. */
interface Trial extends AutoCloseable {
    /** The figure that systems are compared by. Any others are reported beside it. */
    String MAIN = "median";

    /** Runs a round, checks what it wrote, and returns its figures by name. */
    Map<String, Double> round(int number) throws IOException, InterruptedException;

    @Override
    void close() throws IOException;

    static double millis(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e6;
    }

    static double rate(long count, long startNanos) {
        return count * 1e9 / (System.nanoTime() - startNanos);
    }
}
