package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.ExposedLocation;
import io.rdmo.internal.store.StoredRegion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;

/** How a region and its kind travel in a {@link Message}. */
public final class Fields {
    private Fields() {}

    /** A region in the worker's directory is sent with a location that no client can map. */
    public static Message put(Message message, StoredRegion region) {
        ExposedLocation exposedAt = Objects.requireNonNullElse(region.exposedAt(), new ExposedLocation(0, 0, ""));
        RegionShape shape = region.shape();
        return message.put(region.name())
                .put(shape.generation())
                .put(shape.size())
                .put(shape.kind().code())
                .put(region.file().toString())
                .put(region.isChosen())
                .put(exposedAt.memory())
                .put(exposedAt.host());
    }

    public static StoredRegion region(Message message, Address worker) throws IOException {
        String name = message.text();
        RegionShape shape = new RegionShape(message.number(1, Integer.MAX_VALUE), message.number(), kind(message));
        Path file = Path.of(message.text());
        boolean isChosen = message.flag();
        long memory = message.number();
        String host = message.text();
        return new StoredRegion(
                name,
                shape,
                file,
                isChosen,
                new ExposedLocation(memory, 0, memory == 0 ? "the worker at " + worker : host));
    }

    public static RegionShape.Kind kind(Message message) throws IOException {
        return RegionShape.Kind.of(message.number(0, 1));
    }
}
