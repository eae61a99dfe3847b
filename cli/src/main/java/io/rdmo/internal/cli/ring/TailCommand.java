package io.rdmo.internal.cli.ring;

import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.cli.base.Durations;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.ring.RecordPrinter.RingRecord;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "tail",
        description = {
            "Prints a ring's records, one a line, from the oldest.",
            "Without --follow or --count it prints the records held, and exits. An LF or CR in a record is written"
                    + " \\n or \\r. On a terminal all that is not printable UTF-8 is escaped."
        },
        footer = "  rdmo tail events --consume --follow")
public final class TailCommand extends Subcommand {
    @Parameters(paramLabel = "RING", description = "The ring.")
    String name = "";

    @Option(
            names = "--consume",
            description = "Acts as the ring's reader, and releases each record once it is written out.")
    boolean consume;

    @Option(
            names = "--reader",
            paramLabel = "NAME",
            description = "With --consume, acts as this named reader, which reader create has made.")
    @Nullable
    String reader;

    @Option(names = "--follow", description = "Goes on waiting for more.")
    boolean follow;

    @Option(names = "--count", paramLabel = "N", description = "Waits for N records, and then exits.")
    @Nullable
    Long count;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            converter = Durations.class,
            description = "Gives up when no record has come for so long, such as 500ms or 5s. Default: never.")
    Duration timeout = Duration.ofNanos(Long.MAX_VALUE);

    @Option(names = "--json", description = "Prints JSON Lines with position, endpoint, and text or base64.")
    boolean json;

    private long printed;
    private long printedPosition;

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException, TimeoutException {
        if (count != null && count < 0) {
            throw new IllegalArgumentException("--count is " + count + ": give 0 or more");
        }
        if (!consume) {
            NetworkOptions.refuse("--reader", reader, "--consume");
        }
        try (Backend backend = consume ? location.open() : location.look()) {
            TargetBackend target = location.target(backend);
            try (RingFeed feed = open(target, TargetLocation.ring(target, name), terminal)) {
                RecordPrinter out = new RecordPrinter(terminal, json);
                try {
                    print(feed, waits() ? Long.MAX_VALUE : feed.tailAtOpen(), out, target);
                } finally {
                    flush(feed, out);
                }
            }
        }
        return Exit.DONE;
    }

    private RingFeed open(TargetBackend target, StoredRegion ring, Terminal terminal) throws IOException {
        if (target instanceof LocalTarget && !ring.isWithinReach()) {
            throw new IllegalArgumentException("ring " + name + " is in " + ring.place() + ", out of reach of --dir: "
                    + (consume ? "consume" : "watch") + " it with --worker HOST:PORT");
        } else if (consume) {
            return target.consume(ring, reader == null ? null : Names.check("reader", reader));
        }
        return target.watch(
                ring,
                (from, to) -> terminal.tell("overtaken: the records of ring " + name + " between positions " + from
                        + " and " + to + " were consumed before they could be printed"));
    }

    private boolean waits() {
        return follow || count != null;
    }

    private void print(RingFeed feed, long lastPosition, RecordPrinter out, TargetBackend target)
            throws IOException, TimeoutException {
        TargetBackend.Naming names = target.endpointNames();
        while (printedPosition < lastPosition && (count == null || printed < count)) {
            // A command that waits for records also outlasts a remote worker's absence.
            if (!(waits() ? feed.next(0) : feed.next())) {
                if (!waits() || !flush(feed, out)) {
                    return;
                } else if (!feed.next(Waits.nanos(timeout))) {
                    throw new TimeoutException(Waits.gaveUp(timeout) + " for a record in ring " + name + ", with "
                            + printed + (count == null ? "" : " of " + count) + " printed"
                            + target.obstacle().map(": "::concat).orElse(""));
                }
            }
            if (feed.position() > lastPosition) {
                return;
            }
            String endpoint = json ? names.of(feed.endpoint()) : "";
            out.print(new RingRecord(feed.position(), endpoint, feed.payload().toArray(Layouts.I8)));
            printed++;
            printedPosition = feed.position();
            if (out.isDue() && !flush(feed, out)) {
                return;
            }
        }
    }

    /** Returns false if nobody reads the output any more. */
    private boolean flush(RingFeed feed, RecordPrinter out) throws IOException {
        boolean written = out.flush();
        if (written) {
            feed.release(printedPosition);
        }
        return written;
    }
}
