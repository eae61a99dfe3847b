package io.rdmo.internal.cli.status;

import io.rdmo.internal.backend.EndpointStatus;
import io.rdmo.internal.backend.EndpointStatus.UnreportedRefusals;
import io.rdmo.internal.backend.RingStatus;
import io.rdmo.internal.backend.TargetStatus;
import io.rdmo.internal.cli.base.JsonObject;
import io.rdmo.internal.cli.base.RegionView;
import io.rdmo.internal.store.Gap;
import java.time.Instant;
import java.util.List;

/** What {@code status --json} prints. */
final class StatusJson {
    private StatusJson() {}

    static JsonObject of(String target, boolean hasWorker, TargetStatus status) {
        return new JsonObject()
                .with("target", target)
                .with("worker", hasWorker)
                .with("paused", status.paused())
                .with("halted", status.halted())
                .with("gaps", gaps(status.gaps()))
                .with(
                        "endpoints",
                        status.endpoints().stream().map(StatusJson::endpoint).toList())
                .with("rings", status.readRings().stream().map(StatusJson::ring).toList())
                .with(
                        "exposed",
                        status.exposed().stream()
                                .map(RegionView::new)
                                .map(RegionView::json)
                                .toList());
    }

    private static List<JsonObject> gaps(List<Gap> gaps) {
        return gaps.stream()
                .map(gap -> new JsonObject()
                        .with("time", Instant.ofEpochMilli(gap.timeMillis()).toString())
                        .with("first", gap.losesRequests() ? gap.firstSequence() : null)
                        .with("last", gap.losesRequests() ? gap.lastSequence() : null)
                        .with("detail", gap.detail()))
                .toList();
    }

    private static JsonObject endpoint(EndpointStatus endpoint) {
        return switch (endpoint) {
            case EndpointStatus.Damaged(String name, String error) -> damaged(name, error);
            case EndpointStatus.Sound sound ->
                new JsonObject()
                        .with("name", sound.name())
                        .with("id", sound.id())
                        .with("enqueued", sound.enqueued())
                        .with("applied", sound.applied())
                        .with("backlog", sound.backlog())
                        .with("backlog_bytes", sound.backlogBytes())
                        .with("refused", sound.refused())
                        .with("standing", sound.standing() == null ? null : standing(sound.standing()))
                        .with("checkpoint", sound.checkpoint())
                        .with("writer", sound.hasWriter())
                        .with("paused", sound.paused())
                        .with("waiting", sound.obstacle())
                        .with("gaps", gaps(sound.gaps()));
        };
    }

    private static JsonObject standing(UnreportedRefusals standing) {
        return new JsonObject()
                .with("count", standing.count())
                .with("op", standing.op())
                .with("sequence", standing.sequence())
                .with("status", standing.status())
                .with("detail", standing.detail());
    }

    private static JsonObject ring(RingStatus ring) {
        return switch (ring) {
            case RingStatus.Damaged(String name, String error) -> damaged(name, error);
            case RingStatus.Sound(String name, long heldBytes, long capacity, boolean hasReader) ->
                new JsonObject()
                        .with("name", name)
                        .with("held_bytes", heldBytes)
                        .with("capacity", capacity)
                        .with("reader", hasReader);
        };
    }

    private static JsonObject damaged(String name, String error) {
        return new JsonObject().with("name", name).with("error", error);
    }
}
