package io.rdmo.bench;

import io.rdmo.internal.link.Credentials;
import com.sun.management.ThreadMXBean;
import io.rdmo.FabricOptions;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.Token;
import io.rdmo.internal.monitor.HttpSettings;
import io.rdmo.internal.worker.Settings;
import io.rdmo.internal.worker.Supervisor;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A worker in a heap of 128 MiB. Each round reports what it has used so far. */
final class WorkerProcess implements Trial {
    static final String ALLOCATED = "allocated";
    static final String HEAP = "heap";
    static final String NO_PORT = "none";

    /** In the place of a round's number: asks for the heap that is live, not its peak. */
    static final int AFTER_COLLECTING = -1;

    private final Supervisor worker;

    private WorkerProcess(Supervisor worker) {
        this.worker = worker;
    }

    static Child start(Path directory, Settings settings) throws IOException {
        return start(directory, settings, "-Xmx128m", FabricOptions.defaults().timeout());
    }

    /** With the heap of {@code ./rdmo}, and a long lease, since hundreds of busy links starve each other of a few cores. */
    static Child startWithLaunchersHeap(Path directory, String address) throws IOException {
        return start(directory, listening(address), "-Xmx256m", Load.PATIENCE);
    }

    private static Child start(Path directory, Settings settings, String heapFlag, Duration lease) throws IOException {
        Settings.Port port = settings.port();
        HttpSettings http = settings.http();
        return new Child(
                WorkerProcess.class,
                List.of(heapFlag),
                directory,
                settings.retainBytes(),
                settings.sync(),
                port == null ? NO_PORT : port.address(),
                http == null ? NO_PORT : http.address(),
                lease);
    }

    /** The default settings, with a port at that address. */
    static Settings listening(String address) {
        Settings usual = Settings.DEFAULTS;
        Settings.Port port = port(address, FabricOptions.defaults().timeout());
        return new Settings(1, usual.retainBytes(), usual.backlogBytes(), false, port, null);
    }

    static String freeAddress() throws IOException {
        return Programs.LOOPBACK + ":" + Programs.freePort();
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Settings settings = new Settings(
                1,
                Long.parseLong(arguments[1]),
                Settings.DEFAULTS.backlogBytes(),
                Boolean.parseBoolean(arguments[2]),
                port(arguments[3], Duration.parse(arguments[5])),
                arguments[4].equals(NO_PORT) ? null : HttpSettings.at(arguments[4]));
        Child.serve(embed(Path.of(arguments[0]), settings));
    }

    static Settings.@Nullable Port port(String address, Duration lease) {
        LinkSettings links = new LinkSettings(Credentials.NONE, null, null, null, lease);
        return address.equals(NO_PORT) ? null : new Settings.Port(Address.parse(address), links);
    }

    /** Starts it in this process. */
    static Trial embed(Path directory, Settings settings) throws IOException {
        return new WorkerProcess(Supervisor.start(directory, settings));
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
