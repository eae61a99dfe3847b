package io.rdmo.internal.cli.ring;

import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Rdmo;
import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.cli.base.Durations;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.RegionView;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.ring.RecordSource.RingRecord;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingPeeker;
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
        try (Backend backend = consume ? location.open() : location.look();
                Rdmo rdmo = consume ? location.route().client() : null) {
            TargetBackend target = location.target(backend);
            try (RingFile ring =
                    RingFile.forWatching(withinReach(TargetLocation.ring(target, name)), target.identity())) {
                RecordSource source = rdmo != null
                        ? new RecordSource.Consuming(ring, open(TargetLocation.ring(rdmo.target(location.target()), name)))
                        : new RecordSource.Watching(ring, new RingPeeker(ring), target.endpointNames(), terminal::tell);
                RecordPrinter out = new RecordPrinter(terminal, json);
                try {
                    print(source, waits() ? Long.MAX_VALUE : ring.tail(), out, target);
                } finally {
                    flush(source, out);
                }
            }
        }
        return Exit.DONE;
    }

    private RingReader open(Region ring) {
        return reader == null ? ring.reader() : ring.reader(reader);
    }

    private StoredRegion withinReach(StoredRegion ring) {
        if (ring.isWithinReach()) {
            return ring;
        }
        String advice = new RegionView(ring).host().isEmpty()
                ? "run tail on the worker's host, with --dir in place of --worker"
                : ring.file().equals(StoredRegion.NO_FILE) ? "only that process can read it" : "run tail on that host";
        throw new IllegalArgumentException(
                "ring " + name + " is in " + ring.place() + ", and is read where its memory is: " + advice);
    }

    private boolean waits() {
        return follow || count != null;
    }

    private void print(RecordSource source, long lastPosition, RecordPrinter out, TargetBackend target)
            throws IOException, TimeoutException {
        while (printedPosition < lastPosition && (count == null || printed < count)) {
            RingRecord record = source.next(Duration.ZERO);
            if (record == null) {
                if (!waits() || !flush(source, out)) {
                    return;
                }
                record = source.next(timeout);
            }
            if (record == null) {
                throw new TimeoutException(Waits.gaveUp(timeout) + " for a record in ring " + name + ", with "
                        + printed + (count == null ? "" : " of " + count) + " printed"
                        + target.obstacle().map(": "::concat).orElse(""));
            }
            if (record.position() > lastPosition) {
                return;
            }
            out.print(record);
            printed++;
            printedPosition = record.position();
            if (out.isDue() && !flush(source, out)) {
                return;
            }
        }
    }

    /** Returns false if nobody reads the output any more. */
    private boolean flush(RecordSource source, RecordPrinter out) throws IOException {
        boolean written = out.flush();
        if (written) {
            source.written(printedPosition);
        }
        return written;
    }
}
