package io.rdmo.bench;

import com.sun.management.ThreadMXBean;
import io.rdmo.FabricOptions;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Credentials;
import io.rdmo.internal.link.LinkSettings;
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
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A worker in a heap of 128 MiB. Each round reports what it has used so far. */
final class WorkerProcess implements Trial {
    static final String ALLOCATED = "allocated";
    static final String HEAP = "heap";
    /** In the place of an address, a token file or a provider. */
    static final String NONE = "none";

    /** In the place of a round's number: asks for the heap that is live, not its peak. */
    static final int AFTER_COLLECTING = -1;

    private final Supervisor worker;

    private WorkerProcess(Supervisor worker) {
        this.worker = worker;
    }

    static Child start(Path directory, Settings settings) throws IOException {
        return start(directory, settings, "-Xmx128m");
    }

    static Child startWithLaunchersHeap(Path directory, Settings settings) throws IOException {
        return start(directory, settings, "-Xmx256m");
    }

    private static Child start(Path directory, Settings settings, String heapFlag) throws IOException {
        Optional<Settings.Port> port = Optional.ofNullable(settings.port());
        Optional<LinkSettings> links = port.map(Settings.Port::links);
        return new Child(
                WorkerProcess.class,
                List.of(heapFlag),
                directory,
                settings.retainBytes(),
                settings.sync(),
                orNone(port.map(Settings.Port::address)),
                orNone(Optional.ofNullable(settings.http()).map(HttpSettings::address)),
                links.map(LinkSettings::patience)
                        .orElse(FabricOptions.defaults().timeout()),
                orNone(links.flatMap(each -> each.credentials().tokenFile())),
                orNone(links.map(LinkSettings::provider)));
    }

    private static String orNone(Optional<?> argument) {
        return argument.map(Object::toString).orElse(NONE);
    }

    /** The default settings, with a port at that address. */
    static Settings listening(String address, FabricOptions options) {
        Settings usual = Settings.DEFAULTS;
        return new Settings(1, usual.retainBytes(), usual.backlogBytes(), false, port(address, options), null);
    }

    static String freeAddress() throws IOException {
        return Programs.LOOPBACK + ":" + Programs.freePort();
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        FabricOptions options = FabricOptions.defaults().withTimeout(Duration.parse(arguments[5]));
        options = arguments[6].equals(NONE) ? options : options.withTokenFile(Path.of(arguments[6]));
        options = arguments[7].equals(NONE) ? options : options.withProvider(arguments[7]);
        Settings settings = new Settings(
                1,
                Long.parseLong(arguments[1]),
                Settings.DEFAULTS.backlogBytes(),
                Boolean.parseBoolean(arguments[2]),
                port(arguments[3], options),
                arguments[4].equals(NONE) ? null : HttpSettings.at(arguments[4]));
        Child.serve(embed(Path.of(arguments[0]), settings));
    }

    static Settings.@Nullable Port port(String address, FabricOptions options) {
        Credentials credentials = options.tokenFile().map(Credentials::read).orElse(Credentials.NONE);
        LinkSettings links = LinkSettings.of(
                credentials, options.provider(), options.device(), options.address(), options.timeout());
        return address.equals(NONE) ? null : new Settings.Port(Address.parse(address), links);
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
