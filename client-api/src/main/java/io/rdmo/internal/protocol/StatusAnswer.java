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
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link TargetStatus} as the answer to {@link Call#STATUS}: each record's fields in their order. A list starts with
 * its length, a nullable field with a "present" flag, and an endpoint or a ring with a "sound" flag.
 */
public final class StatusAnswer {
    @FunctionalInterface
    private interface Reader<T> {
        T read(Message from) throws IOException;
    }

    private StatusAnswer() {}

    public static void put(Message to, TargetStatus status) {
        to.put(status.paused());
        putOptional(to, status.halted(), Message::put);
        putList(to, status.gaps(), StatusAnswer::putGap);
        putList(to, status.endpoints(), StatusAnswer::putEndpoint);
        putList(to, status.ownRings(), StatusAnswer::putRing);
        putList(to, status.exposed(), Fields::put);
        putList(to, status.fullRings(), Message::put);
        putOptional(to, status.catalogueError(), Message::put);
    }

    public static TargetStatus read(Message from, Address worker) throws IOException {
        return new TargetStatus(
                from.flag(),
                optional(from, Message::text),
                list(from, StatusAnswer::gap),
                list(from, StatusAnswer::endpoint),
                list(from, StatusAnswer::ring),
                list(from, message -> Fields.region(message, worker)),
                list(from, Message::text),
                optional(from, Message::text));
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
                putOptional(to, sound.unreported(), StatusAnswer::putRefusals);
                putOptional(to, sound.checkpoint(), Message::put);
                to.put(sound.hasWriter()).put(sound.paused());
                putOptional(to, sound.obstacle(), Message::put);
                putList(to, sound.gaps(), StatusAnswer::putGap);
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
                optional(from, StatusAnswer::refusals),
                from.flag() ? from.number() : null,
                from.flag(),
                from.flag(),
                optional(from, Message::text),
                list(from, StatusAnswer::gap));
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
        putList(
                to,
                readers,
                (message, reader) -> message.put(reader.name())
                        .put(reader.position())
                        .put(reader.lagBytes())
                        .put(reader.isAttached()));
    }

    public static List<ReaderStatus> readers(Message from) throws IOException {
        return list(from, reader -> new ReaderStatus(reader.text(), reader.number(), reader.number(), reader.flag()));
    }

    private static RingStatus ring(Message from) throws IOException {
        return from.flag()
                ? new RingStatus.Sound(
                        from.text(), from.number(), from.number(), from.flag(), from.flag(), readers(from))
                : new RingStatus.Damaged(from.text(), from.text());
    }

    private static <T> void putOptional(Message to, @Nullable T value, BiConsumer<Message, T> writer) {
        to.put(value != null);
        if (value != null) {
            writer.accept(to, value);
        }
    }

    private static <T> @Nullable T optional(Message from, Reader<T> reader) throws IOException {
        return from.flag() ? reader.read(from) : null;
    }

    private static <T> void putList(Message to, List<T> values, BiConsumer<Message, T> writer) {
        to.put(values.size());
        values.forEach(value -> writer.accept(to, value));
    }

    private static <T> List<T> list(Message from, Reader<T> reader) throws IOException {
        List<T> values = new ArrayList<>();
        for (long left = from.number(); left > 0; left--) {
            values.add(reader.read(from));
        }
        return values;
    }
}
