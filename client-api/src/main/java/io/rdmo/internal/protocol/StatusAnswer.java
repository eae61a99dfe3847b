package io.rdmo.internal.protocol;

import io.rdmo.internal.backend.EndpointStatus;
import io.rdmo.internal.backend.EndpointStatus.UnreportedRefusals;
import io.rdmo.internal.backend.RingStatus;
import io.rdmo.internal.backend.TargetStatus;
import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.ReaderStatus;
import java.io.IOException;
import java.util.List;

/**
 * A {@link TargetStatus} as the answer to {@link Call#STATUS}: each record's fields in their order. A list starts with
 * its length, a nullable field with a "present" flag, and an endpoint or a ring with a "sound" flag.
 */
public final class StatusAnswer {
    private StatusAnswer() {}

    public static void put(Message to, TargetStatus status) {
        to.put(status.paused());
        to.putOptional(status.halted(), Message::put);
        to.putList(status.gaps(), StatusAnswer::putGap);
        to.putList(status.endpoints(), StatusAnswer::putEndpoint);
        to.putList(status.ownRings(), StatusAnswer::putRing);
        to.putList(status.exposed(), Fields::put);
        to.putList(status.fullRings(), Message::put);
        to.putOptional(status.catalogueError(), Message::put);
    }

    public static TargetStatus read(Message from, Address worker) throws IOException {
        return new TargetStatus(
                from.flag(),
                from.optional(Message::text).orElse(null),
                from.list(StatusAnswer::gap),
                from.list(StatusAnswer::endpoint),
                from.list(StatusAnswer::ring),
                from.list(message -> Fields.region(message, worker)),
                from.list(Message::text),
                from.optional(Message::text).orElse(null));
    }

    private static void putGap(Message to, Gap gap) {
        to.put(gap.timeMillis())
                .put(gap.firstSequence())
                .put(gap.lastSequence())
                .put(gap.detail());
    }

    private static Gap gap(Message from) throws IOException {
        return new Gap(from.number(), from.number(), from.number(), from.text());
    }

    private static void putEndpoint(Message to, EndpointStatus endpoint) {
        switch (endpoint) {
            case EndpointStatus.Damaged(String name, String error) ->
                to.put(false).put(name).put(error);
            case EndpointStatus.Sound sound -> {
                to.put(true).put(sound.name()).put(sound.id());
                to.put(sound.enqueued())
                        .put(sound.applied())
                        .put(sound.backlogBytes())
                        .put(sound.refused());
                to.putOptional(sound.unreported(), StatusAnswer::putRefusals);
                to.putOptional(sound.checkpoint(), Message::put);
                to.put(sound.hasWriter()).put(sound.paused());
                to.putOptional(sound.obstacle(), Message::put);
                to.putList(sound.gaps(), StatusAnswer::putGap);
            }
        }
    }

    private static EndpointStatus endpoint(Message from) throws IOException {
        if (!from.flag()) {
            return new EndpointStatus.Damaged(from.text(), from.text());
        }
        return new EndpointStatus.Sound(
                from.text(),
                from.number(),
                from.number(),
                from.number(),
                from.number(),
                from.number(),
                from.optional(StatusAnswer::refusals).orElse(null),
                from.flag() ? from.number() : null,
                from.flag(),
                from.flag(),
                from.optional(Message::text).orElse(null),
                from.list(StatusAnswer::gap));
    }

    private static void putRefusals(Message to, UnreportedRefusals refusals) {
        to.put(refusals.count())
                .put(refusals.op())
                .put(refusals.sequence())
                .put(refusals.status())
                .put(refusals.detail());
    }

    private static UnreportedRefusals refusals(Message from) throws IOException {
        return new UnreportedRefusals(from.number(), from.text(), from.number(), from.text(), from.text());
    }

    private static void putRing(Message to, RingStatus ring) {
        switch (ring) {
            case RingStatus.Damaged(String name, String error) ->
                to.put(false).put(name).put(error);
            case RingStatus.Sound sound -> {
                to.put(true).put(sound.name()).put(sound.heldBytes()).put(sound.capacity());
                putReaders(to.put(sound.hasReader()).put(sound.isFull()), sound.readers());
            }
        }
    }

    public static void putReaders(Message to, List<ReaderStatus> readers) {
        to.putList(
                readers,
                (message, reader) -> message.put(reader.name())
                        .put(reader.position())
                        .put(reader.lagBytes())
                        .put(reader.isAttached()));
    }

    public static List<ReaderStatus> readers(Message from) throws IOException {
        return from.list(reader -> new ReaderStatus(reader.text(), reader.number(), reader.number(), reader.flag()));
    }

    private static RingStatus ring(Message from) throws IOException {
        return from.flag()
                ? new RingStatus.Sound(
                        from.text(), from.number(), from.number(), from.flag(), from.flag(), readers(from))
                : new RingStatus.Damaged(from.text(), from.text());
    }
}
