package io.rdmo.internal.cli.region;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.RegionView;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.Table;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.base.Timeout;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "region",
        description = "Creates, grows, lists and drops a target's regions.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            RegionCommand.Create.class,
            RegionCommand.Grow.class,
            RegionCommand.Listing.class,
            RegionCommand.Drop.class
        },
        footerHeading = "%nExample:%n",
        footer = "  rdmo region create log --size 64MiB")
public final class RegionCommand {
    static void checkSize(String source, long size, boolean ring) {
        long least = ring ? RingLayout.MIN_BYTES : 1;
        if (size < least || size > Catalogue.MAX_REGION_BYTES) {
            throw new IllegalArgumentException(source + " is " + size + ": a " + (ring ? "ring" : "region") + " has "
                    + Sizes.show(least) + " to " + Sizes.show(Catalogue.MAX_REGION_BYTES));
        }
    }

    @Command(
            name = "create",
            description = {
                "Creates a zeroed region, or an empty ring.",
                "An identical region is kept, even if it has since grown, and a different one is refused. The"
                        + " directory and the target are created if need be."
            },
            footer = {"  rdmo region create log --size 64MiB", "  rdmo region create events --size 1m --ring"})
    static final class Create extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "1 to 64 characters from A-Z a-z 0-9 . _ -")
        String name = "";

        @Option(
                names = "--size",
                paramLabel = "SIZE",
                required = true,
                converter = Sizes.class,
                description = "Such as 4096, 64k, 64KiB or 1GB. k and KiB are 1024, and kB is 1000; so too for m, g"
                        + " and t.")
        long size;

        @Option(
                names = "--ring",
                description = "Creates a ring, for push and tail. A ring has at least 512 bytes, and a record may take"
                        + " nearly half of them.")
        boolean ring;

        @Option(
                names = "--file",
                paramLabel = "PATH",
                description = "Keeps the bytes in this file. One that exists, with that size, is adopted as it is.")
        @Nullable
        Path file;

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException {
            // Check the name here too, so that a bad name creates no directory.
            Names.check("region", name);
            checkSize("--size", size, ring);
            if (file != null) {
                location.directory("region create --file");
            }
            try (Backend backend = location.route().backend()) {
                RegionShape.Kind kind = ring ? RegionShape.Kind.RING : RegionShape.Kind.PLAIN;
                StoredRegion region = backend.target(location.target()).create(name, size, kind, file);
                terminal.result((ring ? "ring " : "region ") + name + " has " + Sizes.show(region.size()) + " in "
                        + new RegionView(region).place());
            }
            return Exit.DONE;
        }
    }

    @Command(
            name = "grow",
            description = {
                "Makes a plain region larger, while it is in use.",
                "It keeps its bytes, generation, queued requests and history, and the new bytes are zeros. The same"
                        + " size changes nothing. A ring or an exposed region cannot grow."
            },
            footer = "  rdmo region grow log --size 1GiB")
    static final class Grow extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The region.")
        String name = "";

        @Option(
                names = "--size",
                paramLabel = "SIZE",
                required = true,
                converter = Sizes.class,
                description = "The new size in all, such as 4096, 64k, 64KiB or 1GB.")
        long size;

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException {
            checkSize("--size", size, false);
            try (Backend backend = location.open()) {
                TargetBackend target = location.target(backend);
                long before = TargetLocation.region(target, name).size();
                StoredRegion region = target.grow(name, size)
                        .orElseThrow(() -> new IllegalArgumentException("region " + name + " has just been dropped"));
                terminal.result("region " + name + " has " + Sizes.show(size) + " in " + new RegionView(region).place()
                        + (before == size ? ", as before" : ", up from " + Sizes.show(before)));
            }
            return Exit.DONE;
        }
    }

    @Command(
            name = "list",
            description = "Gives each region's name, kind, size, generation and file.",
            footer = "  rdmo region list --json")
    static final class Listing extends Subcommand {
        @Option(
                names = "--json",
                description = "Prints JSON Lines with name, path, size, generation, kind and, if it is exposed, host.")
        boolean json;

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException {
            Table table = new Table("NAME", "KIND", "SIZE", "GENERATION", "PATH");
            for (StoredRegion region : regions(location, terminal)) {
                RegionView view = new RegionView(region);
                if (json) {
                    terminal.result(view.json().toString());
                } else {
                    table.add(
                            region.name(),
                            view.kind(),
                            Sizes.show(region.shape().size()),
                            region.generation(),
                            view.place());
                }
            }
            table.print(terminal);
            return Exit.DONE;
        }

        private static List<StoredRegion> regions(TargetLocation location, Terminal terminal) throws IOException {
            if (!location.isListable(terminal)) {
                return List.of();
            }
            try (Backend backend = location.look()) {
                Optional<TargetBackend> target = location.listableTarget(backend, terminal);
                return target.isPresent() ? target.get().list() : List.of();
            }
        }
    }

    @Command(
            name = "drop",
            description = {
                "Removes a region.",
                "Queued requests that name it are refused. Its file is deleted, unless --file chose it."
            },
            footer = "  rdmo region drop log")
    static final class Drop extends Subcommand {
        @Parameters(paramLabel = "NAME", description = "The region.")
        String name = "";

        @Mixin
        Timeout timeout = new Timeout();

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException, TimeoutException {
            try (Backend backend = location.open()) {
                TargetBackend target = location.target(backend);
                StoredRegion region = TargetLocation.region(target, name);
                target.dropRegion(name, timeout.limit);
                terminal.result("dropped region " + name
                        + (region.isChosen() ? ", and kept " + new RegionView(region).place() : ""));
            }
            return Exit.DONE;
        }
    }
}
