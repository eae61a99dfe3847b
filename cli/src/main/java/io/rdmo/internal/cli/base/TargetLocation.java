package io.rdmo.internal.cli.base;

import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.backend.Backend;
import io.rdmo.internal.backend.TargetBackend;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Names;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The directory or worker, and the target, that a command acts on. Lookups create nothing, so a mistyped name leaves
 * nothing behind: the lookup throws an {@link IllegalArgumentException} that lists the existing names.
 */
public record TargetLocation(Route route, String target) {
    static final String DEFAULT = "default";
    private static final int LISTED_NAMES = 20;

    public TargetLocation {
        Names.check("target", target);
    }

    /** Opens the backend, but throws rather than create a directory. */
    public Backend open() throws IOException {
        requireInUse();
        return route.backend();
    }

    /** Opens the backend for a command that only reads. */
    public Backend look() throws IOException {
        requireInUse();
        return route.observe();
    }

    /** Opens the directory read-only. */
    public Directory observe() throws IOException {
        requireInUse();
        return Directory.observe(directory("history"));
    }

    private void requireInUse() throws IOException {
        if (!route.isInUse()) {
            throw new IllegalArgumentException(whyNotInUse());
        }
    }

    public TargetStore target(Directory opened) throws IOException {
        Optional<TargetStore> found = opened.findTarget(target);
        if (found.isEmpty()) {
            throw new IllegalArgumentException(noTarget(opened.targetNames()));
        }
        return found.get();
    }

    /** Returns the directory, for an action that cannot be done over the network. Throws if the route is remote. */
    public Path directory(String what) {
        if (route instanceof Route.Local(Path directory)) {
            return directory;
        }
        throw new IllegalArgumentException(
                what + " needs the worker's host: run it there, with --dir in place of --worker");
    }

    public TargetBackend target(Backend opened) throws IOException {
        Optional<TargetBackend> found = opened.findTarget(target);
        if (found.isEmpty()) {
            throw new IllegalArgumentException(noTarget(opened.targetNames()));
        }
        return found.get();
    }

    /** Checks that the target exists without opening it, since the target may be damaged. */
    public void requireTarget(Backend opened) throws IOException {
        List<String> names = opened.targetNames();
        if (!names.contains(target)) {
            requireGranted(opened);
            throw new IllegalArgumentException(noTarget(names));
        }
    }

    /** A listing leaves out a target that is not granted. Asked for it by name, the worker names the grant's limit. */
    private void requireGranted(Backend opened) throws IOException {
        var _ = opened.findTarget(target);
    }

    /** Returns whether there is a backend to open. For a listing, an unused directory is not an error. */
    public boolean isListable(Terminal terminal) throws IOException {
        if (!route.isInUse() && isMissing()) {
            terminal.tell(whyNotInUse());
        }
        return route.isInUse();
    }

    /** Finds the target for a listing. Returns empty if there are no targets, or if the default target is missing. */
    public Optional<TargetBackend> listableTarget(Backend opened, Terminal terminal) throws IOException {
        List<String> names = opened.targetNames();
        if (names.isEmpty()) {
            if (!target.equals(DEFAULT)) {
                requireGranted(opened);
            }
            return Optional.empty();
        }
        if (target.equals(DEFAULT) && !names.contains(DEFAULT)) {
            terminal.tell(noTarget(names));
            return Optional.empty();
        }
        return Optional.of(target(opened));
    }

    public static StoredRegion region(TargetBackend target, String name) throws IOException {
        Optional<StoredRegion> found = target.find(name);
        if (found.isEmpty()) {
            List<String> names = target.list().stream().map(StoredRegion::name).toList();
            throw new IllegalArgumentException(missing("region", name, "target " + target.name(), names));
        }
        return found.get();
    }

    public static StoredRegion ring(TargetBackend target, String name) throws IOException {
        return ring(target.name(), target.list(), StoredRegion::name, StoredRegion::isRing, name);
    }

    public static Region ring(Target target, String name) {
        return ring(target.name(), target.regions(), Region::name, Region::isRing, name);
    }

    private static <R> R ring(
            String target, List<R> regions, Function<R, String> nameOf, Predicate<R> isRing, String name) {
        Names.check("region", name);
        for (R region : regions) {
            if (nameOf.apply(region).equals(name)) {
                if (!isRing.test(region)) {
                    throw new IllegalArgumentException(
                            "WRONG_KIND: region " + name + " is not a ring: region create --ring makes one");
                }
                return region;
            }
        }
        List<String> rings = regions.stream().filter(isRing).map(nameOf).toList();
        throw new IllegalArgumentException(missing("ring", name, "target " + target, rings));
    }

    /** Returns the name, after checking that the target has such an endpoint. */
    public static String endpoint(TargetBackend target, String name) throws IOException {
        Names.check("endpoint", name);
        List<String> names = target.endpoints();
        if (!names.contains(name)) {
            throw new IllegalArgumentException(missing("endpoint", name, "target " + target.name(), names));
        }
        return name;
    }

    private boolean isMissing() {
        return route instanceof Route.Local(Path directory) && !Files.exists(directory);
    }

    private String whyNotInUse() {
        return isMissing() ? "directory " + route + " does not exist" : noTarget(List.of());
    }

    private String noTarget(List<String> names) {
        return missing("target", target, route.toString(), names);
    }

    /** Says that something does not exist, and which of its kind the owner has. */
    public static String missing(String kind, String name, String owner, List<String> names) {
        int listed = Math.min(names.size(), LISTED_NAMES);
        String others = names.isEmpty()
                ? "no " + kind + "s yet"
                : String.join(", ", names.subList(0, listed))
                        + (listed < names.size() ? " and " + (names.size() - listed) + " more" : "");
        return kind + " " + name + " does not exist: " + owner + " has " + others;
    }
}
