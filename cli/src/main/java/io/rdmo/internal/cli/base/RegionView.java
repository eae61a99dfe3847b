package io.rdmo.internal.cli.base;

import io.rdmo.internal.store.ExposedLocation;
import io.rdmo.internal.store.StoredRegion;
import java.util.Optional;

/** How a region is shown, which is the same through a directory and through a worker's address. */
public record RegionView(StoredRegion region) {
    /** The process that offers it, if it is exposed. */
    public Optional<String> host() {
        return Optional.ofNullable(region.home())
                .filter(home -> home.memory() != 0)
                .map(ExposedLocation::host);
    }

    public String kind() {
        return region.isRing() ? "ring" : "plain";
    }

    public String place() {
        return host().isPresent() ? region.place() : region.file().toString();
    }

    public JsonObject json() {
        JsonObject json = new JsonObject()
                .with("name", region.name())
                .with(
                        "path",
                        region.file().equals(StoredRegion.NO_FILE)
                                ? null
                                : region.file().toString())
                .with("size", region.shape().size())
                .with("generation", region.generation())
                .with("kind", kind());
        return host().map(host -> json.with("host", host)).orElse(json);
    }
}
