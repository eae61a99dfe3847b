package io.rdmo.it.process;

import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;

/**
 * Serves a directory until its input ends, and answers each line with its wall clock and its live heap. The optional
 * arguments are the bytes to retain, and whether to sync.
 */
public final class WorkerMain {
    private WorkerMain() {}

    public static void main(String[] arguments) throws IOException {
        Worker.Builder settings = Worker.builder().sync(arguments.length > 2 && Boolean.parseBoolean(arguments[2]));
        if (arguments.length > 1) {
            settings.retainBytes(Long.parseLong(arguments[1]));
        }
        try (Worker _ = settings.start(Path.of(arguments[0]))) {
            IO.println("ready");
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                IO.println("clock " + line + ": " + System.currentTimeMillis());
                IO.println("heap " + line + ": " + liveHeapBytes());
            }
        }
    }

    /** As the collector left it, which leaves out what any thread has taken since. */
    private static long liveHeapBytes() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.isCollectionUsageThresholdSupported())
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }
}
