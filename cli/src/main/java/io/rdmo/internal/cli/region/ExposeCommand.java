package io.rdmo.internal.cli.region;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.OnSignal;
import io.rdmo.internal.cli.base.Route;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.remote.Exposer;
import io.rdmo.internal.remote.RemoteBackend;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.Names;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "expose",
        description = {
            "Exposes a file of this host to a remote worker, as a region.",
            "The worker writes the file by RMA. The command logs a line with \"ready\" to standard error, and"
                    + " serves until SIGTERM or SIGINT. Whenever the region is not exposed, all its target's requests"
                    + " wait. A missing target is created."
        },
        footer = "  rdmo expose log --file log.bin --size 64MiB --worker 127.0.0.1:7300")
public final class ExposeCommand extends Subcommand {
    @Parameters(paramLabel = "NAME", description = "The region.")
    String name = "";

    @Option(names = "--file", paramLabel = "PATH", required = true, description = "The file, all of which is exposed.")
    Path file = Path.of("");

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Sizes.class,
            description = "Creates the file, zeroed, unless it exists with that size.")
    @Nullable
    Long size;

    @Option(
            names = "--ring",
            description = "Formats a zeroed file as a ring. A file that holds a ring is always exposed as a ring.")
    boolean ring;

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        if (!(location.route() instanceof Route.Remote far)) {
            throw new IllegalArgumentException("expose needs --worker HOST:PORT; for a worker on this host, rdmo region"
                    + " create --file adopts a file");
        }
        Names.check("region", name);
        ExposedFile exposed = new ExposedFile(file, size, ring);
        LinkSettings settings = far.linkSettings();
        if (settings.wantsFabric()) {
            LinkSetup.check(settings);
        }
        Logger log = LoggerFactory.getLogger("rdmo");
        try (RemoteBackend backend = new RemoteBackend(far.worker(), settings);
                OnSignal _ = OnSignal.stop(() -> stop(backend, log))) {
            Exposer startExposing = startExposing(backend, location.target(), exposed);
            log.info(
                    "ready: process {} exposes {} ({}) to {}, as {} {} of target {}",
                    ProcessHandle.current().pid(),
                    startExposing.region().file(),
                    Sizes.show(startExposing.region().shape().size()),
                    far,
                    startExposing.region().isRing() ? "ring" : "region",
                    name,
                    location.target());
            Optional<String> ending = startExposing.await(log::info);
            ending.ifPresent(why -> terminal.tell("region " + name + " is no longer exposed: " + why));
            return ending.isEmpty() ? Exit.DONE : Exit.UNAVAILABLE;
        }
    }

    private Exposer startExposing(RemoteBackend backend, String target, ExposedFile exposed) throws IOException {
        // Touch the file only after the worker has answered, and create the target only after the file is checked.
        backend.findTarget(target);
        try {
            ExposedBuffer memory = exposed.open();
            try {
                RegionShape.Kind kind = exposed.prepare(memory);
                return backend.target(target).startExposing(name, kind, memory);
            } catch (IOException | RuntimeException e) {
                memory.close();
                throw e;
            }
        } catch (IOException | RuntimeException e) {
            exposed.removeIfMade();
            throw e;
        }
    }

    private static int stop(RemoteBackend backend, Logger log) {
        backend.close();
        log.info("stopped");
        return Exit.DONE;
    }
}
