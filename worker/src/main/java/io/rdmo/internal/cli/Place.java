package io.rdmo.internal.cli;

import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The directory and the target that a command is aimed at. It looks things up without making them, so a mistyped name
 * leaves nothing behind: it gives an {@link IllegalArgumentException} that lists the names there are.
 */
record Place(Path directory, String target) {
    static final String DEFAULT = "default";
    private static final int LISTED_NAMES = 20;

    Place {
        Names.check("target", target);
        if (directory.toString().isEmpty()) {
            throw new IllegalArgumentException("--dir is empty: name a directory, or leave the option out");
        }
        if (Files.exists(directory) && !Files.isDirectory(directory)) {
            throw new IllegalArgumentException(directory + " is not a directory");
        }
    }

    /** Opens the directory, if rdmo has been used there. */
    Directory open() throws IOException {
        if (!isInUse()) {
            throw new IllegalArgumentException(whyNotInUse());
        }
        return Directory.open(directory);
    }

    TargetStore target(Directory opened) throws IOException {
        Optional<TargetStore> found = opened.findTarget(target);
        if (found.isEmpty()) {
            throw new IllegalArgumentException(noTarget(opened.targetNames()));
        }
        return found.get();
    }

    /** For a listing, to which a place that has nothing yet is no mistake: says whether there is a directory to open. */
    boolean isListable(Terminal terminal) throws IOException {
        if (!isInUse() && !Files.exists(directory)) {
            terminal.tell(whyNotInUse());
        }
        return isInUse();
    }

    /** Likewise: empty if the directory has no targets, or if the missing one is the default. */
    Optional<TargetStore> listableTarget(Directory opened, Terminal terminal) throws IOException {
        List<String> names = opened.targetNames();
        if (names.isEmpty()) {
            return Optional.empty();
        }
        if (target.equals(DEFAULT) && !names.contains(DEFAULT)) {
            terminal.tell(noTarget(names));
            return Optional.empty();
        }
        return Optional.of(target(opened));
    }

    static StoredRegion region(TargetStore target, String name) throws IOException {
        Optional<StoredRegion> found = target.catalogue().find(name);
        if (found.isEmpty()) {
            List<String> names =
                    target.catalogue().list().stream().map(StoredRegion::name).toList();
            throw new IllegalArgumentException(missing("region", name, "target " + target.name(), names));
        }
        return found.get();
    }

    static Region ring(Target target, String name) {
        Names.check("region", name);
        List<Region> regions = target.regions();
        for (Region region : regions) {
            if (region.name().equals(name)) {
                if (!region.isRing()) {
                    throw new IllegalArgumentException(
                            "WRONG_KIND: region " + name + " is not a ring: region create --ring makes one");
                }
                return region;
            }
        }
        List<String> rings =
                regions.stream().filter(Region::isRing).map(Region::name).toList();
        throw new IllegalArgumentException(missing("ring", name, "target " + target.name(), rings));
    }

    static EndpointStore endpoint(TargetStore target, String name) throws IOException {
        EndpointStore endpoint = target.endpoint(name);
        if (!endpoint.exists()) {
            throw new IllegalArgumentException(
                    missing("endpoint", name, "target " + target.name(), target.endpointNames()));
        }
        return endpoint;
    }

    private boolean isInUse() throws IOException {
        if (Files.exists(directory) && !Files.isExecutable(directory)) {
            throw new IOException(directory + ": Permission denied");
        }
        return Directory.exists(directory);
    }

    private String whyNotInUse() {
        return Files.exists(directory) ? noTarget(List.of()) : "directory " + directory + " does not exist";
    }

    private String noTarget(List<String> names) {
        return missing("target", target, directory.toString(), names);
    }

    private static String missing(String kind, String name, String owner, List<String> names) {
        int listed = Math.min(names.size(), LISTED_NAMES);
        String others = names.isEmpty()
                ? "no " + kind + "s yet"
                : String.join(", ", names.subList(0, listed))
                        + (listed < names.size() ? " and " + (names.size() - listed) + " more" : "");
        return kind + " " + name + " does not exist: " + owner + " has " + others;
    }
}
