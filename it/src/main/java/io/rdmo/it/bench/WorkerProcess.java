package io.rdmo.it.bench;

import com.sun.management.ThreadMXBean;
import io.rdmo.internal.worker.Settings;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A worker in a heap of 128 MiB. Each round reports what it has used so far. */
final class WorkerProcess implements Trial {
    static final String ALLOCATED = "allocated";
    static final String HEAP = "heap";

    /** In the place of a round's number: asks for the heap that is live, not its peak. */
    static final int AFTER_COLLECTING = -1;

    private final Worker worker;

    private WorkerProcess(Worker worker) {
        this.worker = worker;
    }

    static Child start(Path directory, Settings settings) throws IOException {
        return new Child(WorkerProcess.class, List.of("-Xmx128m"), directory, settings.retainBytes(), settings.sync());
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Child.serve(new WorkerProcess(Worker.builder()
                .retain(Long.parseLong(arguments[1]))
                .sync(Boolean.parseBoolean(arguments[2]))
                .start(Path.of(arguments[0]))));
    }

    static long allocatedBytes() {
        return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getTotalThreadAllocatedBytes();
    }

    @Override
    public Map<String, Double> round(int number) {
        if (number == AFTER_COLLECTING) {
            ManagementFactory.getMemoryMXBean().gc();
            return Map.of(HEAP, (double)
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }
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
