package io.rdmo.internal.cli.base;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rdmo.internal.store.ExposedLocation;
import io.rdmo.internal.store.StoredRegion;
import java.nio.file.Path;
import java.util.Optional;

/** How a region is shown, which is the same through a directory and through a worker's address. */
public record RegionView(StoredRegion region) {
    /** The process that exposes the region, or empty if the region is not exposed. */
    public Optional<String> host() {
        return Optional.ofNullable(region.exposedAt())
                .filter(home -> home.memory() != 0)
                .map(ExposedLocation::host);
    }

    public String kind() {
        return region.isRing() ? "ring" : "plain";
    }

    public String place() {
        return host().isPresent() ? region.place() : region.file().toString();
    }

    public ObjectNode json() {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("name", region.name());
        Path file = region.file();
        json.put("path", file.equals(StoredRegion.NO_FILE) ? null : file.toString());
        json.put("size", region.shape().size()).put("generation", region.generation());
        json.put("kind", kind());
        host().ifPresent(host -> json.put("host", host));
        return json;
    }
}
