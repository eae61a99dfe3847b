package io.rdmo.internal.cli;

import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Gaps.Gap;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = {
            "Shows how far each endpoint has got, and why it waits.",
            "It gives the enqueued and applied sequence, the backlog, the refusals and the checkpoint, and works with"
                    + " the worker dead. A refusal stands until a flush has reported it. For each ring it gives"
                    + " the bytes held, and whether it has a reader."
        },
        footer = "  rdmo status --json")
final class StatusCommand extends Subcommand {
    @Option(names = "--json", description = "Prints one JSON object, on one line.")
    boolean json;

    /** {@code halted} is why the worker cannot serve the target, or holds it paused. */
    private record TargetStatus(
            boolean hasWorker,
            boolean paused,
            @Nullable String halted,
            List<Gap> gaps,
            List<EndpointStatus> endpoints,
            List<RingStatus> rings) {}

    @Override
    int run(Place place, Terminal terminal) throws IOException {
        TargetStatus status = read(place, terminal);
        if (json) {
            terminal.result(new JsonObject()
                    .with("target", place.target())
                    .with("worker", status.hasWorker())
                    .with("paused", status.paused())
                    .with("halted", status.halted())
                    .with(
                            "gaps",
                            status.gaps().stream()
                                    .map(EndpointStatus.Sound::json)
                                    .toList())
                    .with(
                            "endpoints",
                            status.endpoints().stream()
                                    .map(EndpointStatus::json)
                                    .toList())
                    .with("rings", status.rings().stream().map(RingStatus::json).toList())
                    .toString());
        } else {
            terminal.result("target " + place.target() + ": " + summary(status));
            printEndpoints(status.endpoints(), terminal);
            printRings(status.rings(), terminal);
            for (Gap gap : status.gaps()) {
                terminal.result(describe("target " + place.target(), gap));
            }
        }
        return Exit.DONE;
    }

    private static TargetStatus read(Place place, Terminal terminal) throws IOException {
        if (!place.isListable(terminal)) {
            return new TargetStatus(false, false, null, List.of(), List.of(), List.of());
        }
        try (Directory directory = place.open()) {
            Optional<TargetStore> found = place.listableTarget(directory, terminal);
            if (found.isEmpty()) {
                return new TargetStatus(directory.hasWorker(), false, null, List.of(), List.of(), List.of());
            }
            TargetStore target = found.get();
            return new TargetStatus(
                    directory.hasWorker(),
                    target.control().isPaused(),
                    target.control().isHeld()
                            ? Control.WHY_HELD
                            : target.control().problem().get().orElse(null),
                    target.gaps().read(),
                    target.endpointNames().stream()
                            .map(name -> EndpointStatus.read(target.endpoint(name)))
                            .toList(),
                    rings(target, terminal));
        }
    }

    private static List<RingStatus> rings(TargetStore target, Terminal terminal) {
        try {
            return target.catalogue().list().stream()
                    .filter(StoredRegion::isRing)
                    .map(RingStatus::read)
                    .toList();
        } catch (IOException damaged) {
            // The rest of the status is wanted most when something is damaged.
            terminal.tell("the rings cannot be listed: " + Disk.explain(damaged));
            return List.of();
        }
    }

    private static String summary(TargetStatus status) {
        return (status.hasWorker() ? "a worker is running" : "no worker is running")
                + (status.paused() ? "; paused" : "")
                + (status.halted() == null ? "" : "; halted: " + status.halted())
                + (status.endpoints().isEmpty() ? "; no endpoints" : "");
    }

    private static String describe(String owner, Gap gap) {
        return "gap in " + owner + " at " + Instant.ofEpochMilli(gap.timeMillis()) + ": " + gap.detail();
    }

    private static void printRings(List<RingStatus> rings, Terminal terminal) throws IOException {
        Table table = new Table("RING", "HELD", "CAPACITY", "READER");
        for (RingStatus ring : rings) {
            switch (ring) {
                case RingStatus.Sound(String name, long held, long capacity, boolean hasReader) ->
                    table.add(name, Sizes.show(held), Sizes.show(capacity), hasReader ? "yes" : "no");
                case RingStatus.Damaged(String name, String error) ->
                    table.note("ring " + name + " cannot be read: " + error);
            }
        }
        table.print(terminal);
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
                    if (sound.standing() != null) {
                        table.note("refusals of " + sound.name() + ": "
                                + sound.standing().describe());
                    }
                }
                case EndpointStatus.Damaged(String name, String error) ->
                    table.note("endpoint " + name + " cannot be read: " + error);
            }
        }
        table.print(terminal);
    }
}
