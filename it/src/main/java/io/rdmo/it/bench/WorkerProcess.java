package io.rdmo.it.bench;

import com.sun.management.ThreadMXBean;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A worker with the default settings in a heap of 128 MiB. Each round reports what it has used so far. */
final class WorkerProcess implements Trial {
    static final String ALLOCATED = "allocated";
    static final String HEAP = "heap";

    private final Worker worker;

    private WorkerProcess(Path directory) throws IOException {
        worker = Worker.start(directory);
    }

    static Child start(Path directory) throws IOException {
        return new Child(WorkerProcess.class, List.of("-Xmx128m"), directory);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Child.serve(new WorkerProcess(Path.of(arguments[0])));
    }

    static long allocatedBytes() {
        return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getTotalThreadAllocatedBytes();
    }

    @Override
    public Map<String, Double> round(int number) {
        double peak = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getPeakUsage().getUsed())
                .sum();
        return Map.of(ALLOCATED, (double) allocatedBytes(), HEAP, peak);
    }

    @Override
    public void close() {
        worker.close();
    }
}
