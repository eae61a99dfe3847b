package io.rdmo.internal.cli;

import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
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
        description = "Creates, lists and drops a target's regions.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {RegionCommand.Create.class, RegionCommand.Listing.class, RegionCommand.Drop.class},
        footerHeading = "%nExample:%n",
        footer = "  rdmo region create log --size 64MiB")
final class RegionCommand {
    @Command(
            name = "create",
            description = {
                "Makes a zeroed region, or an empty ring.",
                "An identical one is left as it is, and a different one is refused. The directory and the target are"
                        + " made if need be."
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
                description = "Makes a ring, for push and tail. It has at least 512 bytes, and a record may take"
                        + " nearly half of them.")
        boolean ring;

        @Option(
                names = "--file",
                paramLabel = "PATH",
                description = "Keeps the bytes in this file. One that exists, with that size, is adopted as it is.")
        @Nullable
        Path file;

        @Override
        int run(Place place, Terminal terminal) throws IOException {
            // Checked here too, before the directory is made for nothing.
            Names.check("region", name);
            String noun = ring ? "ring" : "region";
            long least = ring ? RingLayout.MIN_BYTES : 1;
            if (size < least || size > Catalogue.MAX_REGION_BYTES) {
                throw new IllegalArgumentException("--size is " + size + ": a " + noun + " has " + Sizes.show(least)
                        + " to " + Sizes.show(Catalogue.MAX_REGION_BYTES));
            }
            try (Rdmo rdmo = Rdmo.open(place.directory())) {
                Region region = create(rdmo.target(place.target()));
                terminal.result(noun + " " + name + " has " + Sizes.show(size) + " in " + region.path());
            }
            return Exit.DONE;
        }

        private Region create(Target target) {
            if (ring) {
                return file == null ? target.createRing(name, size) : target.createRing(name, size, file);
            }
            return file == null ? target.create(name, size) : target.create(name, size, file);
        }
    }

    @Command(
            name = "list",
            description = "Gives each region's name, kind, size, generation and file.",
            footer = "  rdmo region list --json")
    static final class Listing extends Subcommand {
        @Option(names = "--json", description = "Prints JSON Lines with name, path, size, generation and kind.")
        boolean json;

        @Override
        int run(Place place, Terminal terminal) throws IOException {
            Table table = new Table("NAME", "KIND", "SIZE", "GENERATION", "PATH");
            for (StoredRegion region : regions(place, terminal)) {
                String kind = region.isRing() ? "ring" : "plain";
                if (json) {
                    terminal.result(new JsonObject()
                            .with("name", region.name())
                            .with("path", region.file().toString())
                            .with("size", region.shape().size())
                            .with("generation", region.generation())
                            .with("kind", kind)
                            .toString());
                } else {
                    table.add(
                            region.name(), kind, Sizes.show(region.shape().size()), region.generation(), region.file());
                }
            }
            table.print(terminal);
            return Exit.DONE;
        }

        private static List<StoredRegion> regions(Place place, Terminal terminal) throws IOException {
            if (!place.isListable(terminal)) {
                return List.of();
            }
            try (Directory directory = place.open()) {
                Optional<TargetStore> target = place.listableTarget(directory, terminal);
                return target.isPresent() ? target.get().catalogue().list() : List.of();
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
        int run(Place place, Terminal terminal) throws IOException, TimeoutException {
            try (Directory directory = place.open()) {
                TargetStore target = place.target(directory);
                StoredRegion region = Place.region(target, name);
                target.dropRegion(name, timeout.limit);
                terminal.result("dropped region " + name + (region.placed() ? ", and kept " + region.file() : ""));
            }
            return Exit.DONE;
        }
    }
}
