package io.rdmo.internal.cli.status;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.EndpointStatus;
import io.rdmo.internal.backend.LocalBackend;
import io.rdmo.internal.backend.RingStatus;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.backend.TargetStatus;
import io.rdmo.internal.cli.base.Durations;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.NetworkOptions;
import io.rdmo.internal.cli.base.RegionView;
import io.rdmo.internal.cli.base.Sizes;
import io.rdmo.internal.cli.base.Subcommand;
import io.rdmo.internal.cli.base.Table;
import io.rdmo.internal.cli.base.TargetLocation;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.ReaderStatus;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = {
            "Shows how far each endpoint has got, and why it waits.",
            "It gives the enqueued and applied sequence, the backlog, the refusals and the checkpoint, and works with"
                    + " the worker dead. A refusal is shown until a flush has reported it. For each ring it gives"
                    + " the bytes held, whether it has a reader, and each named reader's lag. For each exposed"
                    + " region it gives where it is."
        },
        footer = {"  rdmo status --json", "  rdmo status --watch --interval 500ms"})
public final class StatusCommand extends Subcommand {
    private static final Duration USUAL_INTERVAL = Duration.ofSeconds(1);
    private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(10);

    @Option(names = "--json", description = "Prints one JSON object, on one line.")
    boolean json;

    @Option(names = "--watch", description = "Shows it again and again, with the time and the rate, until Ctrl-C.")
    boolean watch;

    @Option(
            names = "--interval",
            paramLabel = "TIME",
            converter = Durations.class,
            description = "The pause between the reports of --watch, at least 10ms. Default: 1s.")
    @Nullable
    Duration interval;

    private final AppliedRate rate = new AppliedRate();

    @Override
    protected int run(TargetLocation location, Terminal terminal) throws IOException {
        if (!watch) {
            NetworkOptions.refuse("--interval", interval, "--watch");
            print(location, terminal, null);
            return Exit.DONE;
        }
        Duration pause = Objects.requireNonNullElse(interval, USUAL_INTERVAL);
        if (pause.compareTo(SHORTEST_INTERVAL) < 0) {
            throw new IllegalArgumentException("--interval is too short: give 10ms or more");
        }
        return new ReportLoop(terminal, json, (draft, time) -> print(location, draft, time)).run(pause);
    }

    /** Prints one report. The time is null except under {@code --watch}. */
    private void print(TargetLocation location, Terminal terminal, @Nullable Instant time) throws IOException {
        boolean hasWorker = false;
        TargetStatus status = TargetStatus.EMPTY;
        if (location.isListable(terminal)) {
            try (Backend backend = location.look()) {
                Optional<TargetBackend> target = location.listableTarget(backend, terminal);
                status = target.isPresent() ? target.get().status() : status;
                hasWorker = !(backend instanceof LocalBackend local)
                        || local.directory().hasWorker();
            }
        }
        if (status.catalogueError() != null) {
            terminal.tell("the rings cannot be listed: " + status.catalogueError());
        }
        OptionalLong perSecond = rate.next(status.endpoints(), System.nanoTime());
        if (json) {
            ObjectNode object = StatusJson.of(location.target(), hasWorker, status);
            if (time != null) {
                object.put("time", time.toString())
                        .put("applied_per_second", perSecond.isPresent() ? perSecond.getAsLong() : null);
            }
            terminal.result(object.toString());
        } else {
            if (time != null) {
                terminal.result(time
                        + (perSecond.isEmpty()
                                ? ""
                                : String.format(Locale.ROOT, ": %,d requests a second", perSecond.getAsLong())));
            }
            terminal.result("target " + location.target() + ": " + summary(hasWorker, status));
            printEndpoints(status.endpoints(), terminal);
            printRings(status.readRings(), terminal);
            printExposed(status.exposed(), terminal);
            for (Gap gap : status.gaps()) {
                terminal.result(describe("target " + location.target(), gap));
            }
        }
    }

    private static String summary(boolean hasWorker, TargetStatus status) {
        return (hasWorker ? "a worker is running" : "no worker is running")
                + (status.paused() ? "; paused" : "")
                + (status.halted() == null ? "" : "; halted: " + status.halted())
                + (status.endpoints().isEmpty() ? "; no endpoints" : "");
    }

    private static String describe(String owner, Gap gap) {
        return "gap in " + owner + " at " + Instant.ofEpochMilli(gap.timeMillis()) + ": " + gap.detail();
    }

    private static void printExposed(List<StoredRegion> regions, Terminal terminal) throws IOException {
        Table table = new Table("EXPOSED", "KIND", "PLACE");
        for (StoredRegion region : regions) {
            table.add(region.name(), new RegionView(region).kind(), region.place());
        }
        table.print(terminal);
    }

    private static void printRings(List<RingStatus> rings, Terminal terminal) throws IOException {
        Table table = new Table("RING", "HELD", "CAPACITY", "READER");
        Table readers = new Table("READER", "RING", "POSITION", "LAG", "ATTACHED");
        for (RingStatus ring : rings) {
            switch (ring) {
                case RingStatus.Sound sound -> {
                    table.add(
                            sound.name(),
                            Sizes.show(sound.heldBytes()),
                            Sizes.show(sound.capacity()),
                            sound.hasReader() ? "yes" : "no");
                    addReaders(sound, readers);
                }
                case RingStatus.Damaged(String name, String error) ->
                    table.note("ring " + name + " cannot be read: " + error);
            }
        }
        table.print(terminal);
        readers.print(terminal);
    }

    private static void addReaders(RingStatus.Sound ring, Table table) {
        for (ReaderStatus reader : ring.readers()) {
            table.add(
                    reader.name(),
                    ring.name(),
                    reader.position(),
                    Sizes.show(reader.lagBytes()),
                    reader.isAttached() ? "yes" : "no");
        }
        for (ReaderStatus reader : ring.waitsFor()) {
            table.note("ring " + ring.name() + " is full, and waits for reader " + reader.name());
        }
    }

    private static void printEndpoints(List<EndpointStatus> endpoints, Terminal terminal) throws IOException {
        Table table = new Table(
                "ENDPOINT", "ENQUEUED", "APPLIED", "BACKLOG", "BYTES", "REFUSED", "CHECKPOINT", "WRITER", "WAITING");
        for (EndpointStatus endpoint : endpoints) {
            switch (endpoint) {
                case EndpointStatus.Sound sound -> {
                    table.add(
                            sound.name(),
                            sound.enqueued(),
                            sound.applied(),
                            sound.backlog(),
                            Sizes.show(sound.backlogBytes()),
                            sound.refused(),
                            Objects.toString(sound.checkpoint(), "-"),
                            sound.hasWriter() ? "yes" : "no",
                            Objects.toString(sound.obstacle(), "-"));
                    sound.gaps().forEach(gap -> table.note(describe(sound.name(), gap)));
                    if (sound.unreported() != null) {
                        table.note("refusals of " + sound.name() + ": "
                                + sound.unreported().describe());
                    }
                }
                case EndpointStatus.Damaged(String name, String error) ->
                    table.note("endpoint " + name + " cannot be read: " + error);
            }
        }
        table.print(terminal);
    }
}
