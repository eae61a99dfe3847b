package io.rdmo.internal.store;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * Keeps a directory within its limit of regions, with no lock shared between targets. Each target publishes its number
 * of regions as the length of a sparse file, which takes no disk, costs one system call to read, and vanishes with the
 * target however the target is removed. The editor of the target's catalogue uses this class.
 */
final class RegionCount {
    private final Directory directory;
    private final String target;

    /** The directory's regions at the last count. Every later claim announces a change first. */
    private long counted = Integer.MAX_VALUE;

    private long changesAtCount;

    RegionCount(Directory directory, String target) {
        this.directory = directory;
        this.target = target;
    }

    /**
     * Publishes a count that includes a region about to be created, and throws if the directory then has too many. Of
     * two concurrent creators in different targets, at least one sees the other's claim.
     */
    synchronized void claim(int regions, String newRegion) throws IOException {
        set(regions);
        directory.bells().announce();
        long changes = directory.bells().changes();
        if (changes >= changesAtCount && counted + (changes - changesAtCount) <= Catalogue.MAX_REGIONS_IN_DIRECTORY) {
            return;
        }
        long sum = 0;
        for (String name : Disk.listNames(Disk.parent(directory.targetPath(target)))) {
            sum += regionsOf(name);
        }
        counted = sum;
        changesAtCount = changes;
        if (sum > Catalogue.MAX_REGIONS_IN_DIRECTORY) {
            throw new TooManyRegions("cannot make region " + newRegion + ": the targets of "
                    + directory.path() + " have " + (sum - 1) + " regions, and the limit is "
                    + Catalogue.MAX_REGIONS_IN_DIRECTORY
                    + ": drop some, or use another directory");
        }
    }

    void set(int regions) throws IOException {
        FileCreator.UNFORCED.file(fileOf(target), new byte[0], regions);
        try (RandomAccessFile file = new RandomAccessFile(fileOf(target).toFile(), "rw")) {
            file.setLength(regions);
        }
    }

    private long regionsOf(String name) {
        try {
            try {
                return Math.min(Files.size(fileOf(name)), Catalogue.MAX_REGIONS);
            } catch (NoSuchFileException neverStated) {
                return stateFor(name);
            }
        } catch (IOException damagedOrGone) {
            // No worker maps the regions of such a target, and the damage must not block other targets.
            return 0;
        }
    }

    /** Publishes another target's missing count, without replacing a count that its editor has published since. */
    private int stateFor(String name) throws IOException {
        TargetStore other = directory.findTarget(name).orElse(null);
        if (other == null) {
            return 0;
        }
        int regions = other.catalogue().read(now -> now.live.size());
        FileCreator.UNFORCED.file(fileOf(name), new byte[0], regions);
        return regions;
    }

    private Path fileOf(String name) {
        return directory.targetPath(name).resolve("region-count");
    }
}
