package io.rdmo.internal.cli.status;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.internal.backend.EndpointStatus;
import io.rdmo.internal.backend.EndpointStatus.UnreportedRefusals;
import io.rdmo.internal.backend.RingStatus;
import io.rdmo.internal.backend.TargetStatus;
import io.rdmo.internal.cli.base.ReaderView;
import io.rdmo.internal.cli.base.RegionView;
import io.rdmo.internal.store.Gap;
import java.time.Instant;
import java.util.List;

/** What {@code status --json} prints. */
final class StatusJson {
    private StatusJson() {}

    static ObjectNode of(String target, boolean hasWorker, TargetStatus status) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("target", target).put("worker", hasWorker);
        json.put("paused", status.paused()).put("halted", status.halted());
        putGaps(json, status.gaps());
        ArrayNode endpoints = json.putArray("endpoints");
        for (EndpointStatus endpoint : status.endpoints()) {
            switch (endpoint) {
                case EndpointStatus.Sound sound -> putEndpoint(endpoints.addObject(), sound);
                case EndpointStatus.Damaged(String name, String error) ->
                    endpoints.addObject().put("name", name).put("error", error);
            }
        }
        ArrayNode rings = json.putArray("rings");
        for (RingStatus ring : status.readRings()) {
            switch (ring) {
                case RingStatus.Sound sound -> putRing(rings.addObject(), sound);
                case RingStatus.Damaged(String name, String error) ->
                    rings.addObject().put("name", name).put("error", error);
            }
        }
        ArrayNode exposed = json.putArray("exposed");
        status.exposed().forEach(region -> exposed.add(new RegionView(region).json()));
        return json;
    }

    private static void putRing(ObjectNode json, RingStatus.Sound ring) {
        json.put("name", ring.name()).put("held_bytes", ring.heldBytes());
        json.put("capacity", ring.capacity()).put("reader", ring.hasReader());
        if (!ring.readers().isEmpty()) {
            ArrayNode readers = json.putArray("readers");
            ring.readers().forEach(reader -> readers.add(new ReaderView(reader).json()));
            ArrayNode slowest = json.putArray("waits_for");
            ring.waitsFor().forEach(reader -> slowest.add(reader.name()));
        }
    }

    private static void putEndpoint(ObjectNode json, EndpointStatus.Sound endpoint) {
        json.put("name", endpoint.name()).put("id", endpoint.id());
        json.put("enqueued", endpoint.enqueued()).put("applied", endpoint.applied());
        json.put("backlog", endpoint.backlog()).put("backlog_bytes", endpoint.backlogBytes());
        json.put("refused", endpoint.refused());
        UnreportedRefusals unreported = endpoint.unreported();
        if (unreported == null) {
            json.putNull("standing");
        } else {
            json.putObject("standing")
                    .put("count", unreported.count())
                    .put("op", unreported.op())
                    .put("sequence", unreported.sequence())
                    .put("status", unreported.status())
                    .put("detail", unreported.detail());
        }
        json.put("checkpoint", endpoint.checkpoint()).put("writer", endpoint.hasWriter());
        json.put("paused", endpoint.paused()).put("waiting", endpoint.obstacle());
        putGaps(json, endpoint.gaps());
    }

    private static void putGaps(ObjectNode owner, List<Gap> gaps) {
        ArrayNode array = owner.putArray("gaps");
        for (Gap gap : gaps) {
            array.addObject()
                    .put("time", Instant.ofEpochMilli(gap.timeMillis()).toString())
                    .put("first", gap.losesRequests() ? gap.firstSequence() : null)
                    .put("last", gap.losesRequests() ? gap.lastSequence() : null)
                    .put("detail", gap.detail());
        }
    }
}
