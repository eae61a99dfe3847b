package io.rdmo.internal.cli.ring;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.ReaderView;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.Table;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.ReaderStatus;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "reader",
        description = "Creates, lists and drops a ring's named readers.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {ReaderCommand.Create.class, ReaderCommand.Listing.class, ReaderCommand.Drop.class},
        footerHeading = "%nExample:%n",
        footer = {"  rdmo reader create events archive", "  rdmo tail events --consume --reader archive"})
public final class ReaderCommand {
    private static IllegalArgumentException missing(TargetBackend target, StoredRegion ring, String name)
            throws IOException {
        List<String> names =
                target.readers(ring).stream().map(ReaderStatus::name).toList();
        return new IllegalArgumentException(TargetLocation.missing("reader", name, "ring " + ring.name(), names));
    }

    @Command(
            name = "create",
            description = {
                "Creates a named reader, at the oldest record held.",
                "The ring then keeps each record until every named reader has released it, and refuses a reader with"
                        + " no name. A ring has up to 64. A reader that exists keeps its position."
            },
            footer = {"  rdmo reader create events archive", "  rdmo reader create events alerts --at-tail"})
    static final class Create extends Subcommand {
        @Parameters(index = "0", paramLabel = "RING", description = "The ring.")
        String ring = "";

        @Parameters(index = "1", paramLabel = "NAME", description = "1 to 64 characters from A-Z a-z 0-9 . _ -")
        String name = "";

        @Option(
                names = "--at-tail",
                description = "Starts after the newest record. Records that no other named reader needs are released.")
        boolean atTail;

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException {
            try (Backend backend = location.open()) {
                TargetBackend target = location.target(backend);
                terminal.result(
                        target.createReader(TargetLocation.ring(target, ring), name, atTail)
                                ? "created reader " + name + " of ring " + ring + ", at "
                                        + (atTail ? "the tail" : "the oldest record")
                                : "reader " + name + " of ring " + ring + " exists, and keeps its position");
            }
            return Exit.DONE;
        }
    }

    @Command(
            name = "list",
            description = "Gives each named reader's position and lag, and whether a process has it.",
            footer = "  rdmo reader list events --json")
    static final class Listing extends Subcommand {
        @Parameters(index = "0", paramLabel = "RING", description = "The ring.")
        String ring = "";

        @Parameters(index = "1", arity = "0..1", paramLabel = "NAME", description = "Gives only this reader.")
        @Nullable
        String name;

        @Option(names = "--json", description = "Prints JSON Lines with name, position, lag_bytes and attached.")
        boolean json;

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException {
            Table table = new Table("NAME", "POSITION", "LAG", "ATTACHED");
            for (ReaderStatus reader : readers(location)) {
                if (json) {
                    terminal.result(new ReaderView(reader).json().toString());
                } else {
                    table.add(
                            reader.name(),
                            reader.position(),
                            Sizes.show(reader.lagBytes()),
                            reader.isAttached() ? "yes" : "no");
                }
            }
            table.print(terminal);
            return Exit.DONE;
        }

        private List<ReaderStatus> readers(TargetLocation location) throws IOException {
            try (Backend backend = location.look()) {
                TargetBackend target = location.target(backend);
                StoredRegion region = TargetLocation.ring(target, ring);
                List<ReaderStatus> readers = target.readers(region).stream()
                        .filter(reader -> name == null || reader.name().equals(name))
                        .toList();
                if (name != null && readers.isEmpty()) {
                    throw missing(target, region, Names.check("reader", name));
                }
                return readers;
            }
        }
    }

    @Command(
            name = "drop",
            description = {
                "Removes a named reader that no process has open.",
                "The records that only it needed are released. The last reader's records stay in the ring."
            },
            footer = "  rdmo reader drop events archive")
    static final class Drop extends Subcommand {
        @Parameters(index = "0", paramLabel = "RING", description = "The ring.")
        String ring = "";

        @Parameters(index = "1", paramLabel = "NAME", description = "The reader.")
        String name = "";

        @Override
        protected int run(TargetLocation location, Terminal terminal) throws IOException {
            try (Backend backend = location.open()) {
                TargetBackend target = location.target(backend);
                StoredRegion region = TargetLocation.ring(target, ring);
                if (!target.dropReader(region, name)) {
                    throw missing(target, region, name);
                }
                terminal.result("dropped reader " + name + " of ring " + ring);
            }
            return Exit.DONE;
        }
    }
}
