package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.ExposedLocation;
import io.rdmo.internal.store.Hold;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The first frame of a link over which a client exposes memory. The worker's {@link Answer} has the region's
 * generation, whether the worker forces each group, and whether the target is held. The link then serves only that
 * memory.
 *
 * @param ticket drawn at random by the host, and the same on each of its links
 * @param generation 0 at first; on a later link, the generation that the region must still have
 * @param address the RMA address of the first byte, valid with the key on this link
 * @param doubt why the memory may be torn, or null; if there is a doubt, the worker holds the target
 */
public record ExposeFrame(
        String target,
        long identity,
        String region,
        long size,
        RegionShape.Kind kind,
        Path file,
        ExposedLocation exposedAt,
        long ticket,
        int generation,
        long address,
        long key,
        @Nullable Hold doubt) {
    /** The type of this frame, and of its answer. */
    public static final int FRAME = 0;

    private static final int LONGEST_PROCESS = 100;

    public Message toMessage() {
        return new Message()
                .put(target)
                .put(identity)
                .put(region)
                .put(size)
                .put(kind.code())
                .put(file.toString())
                .put(exposedAt.memory())
                .put(exposedAt.boot())
                .put(exposedAt.host())
                .put(ticket)
                .put(generation)
                .put(address)
                .put(key)
                .put(doubt == null ? "" : doubt.name());
    }

    public static ExposeFrame read(Message from) throws IOException {
        return new ExposeFrame(
                from.text(),
                from.number(),
                from.text(),
                from.number(),
                Fields.kind(from),
                Path.of(from.text()),
                new ExposedLocation(from.number(), from.number(), process(from)),
                from.number(),
                from.number(0, Integer.MAX_VALUE),
                from.number(),
                from.number(),
                doubt(from));
    }

    private static @Nullable Hold doubt(Message from) throws IOException {
        String name = from.text();
        return name.isEmpty() ? null : Hold.valueOf(name);
    }

    /** A client's {@code PID@HOST}, shortened and sanitised for the worker's files. */
    static String process(Message from) throws IOException {
        String text = from.text();
        return text.substring(0, Math.min(text.length(), LONGEST_PROCESS)).replaceAll("[^\\w.@-]", "_");
    }
}
