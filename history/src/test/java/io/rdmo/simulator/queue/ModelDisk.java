package io.rdmo.simulator.queue;

import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.queue.QueueLayout;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Remembers every name that a real file has had since it was last forced, and every content of each of its sectors.
 * Power loss keeps any one of those, for each name and each sector on its own. Only the watched pages are followed.
 */
final class ModelDisk {
    static final int SECTOR = 512;
    private static final int PAGE = 4096;

    /** One content of a sector. */
    static final class Sector {
        /** What a reader finds, which for old bytes may later be replaced by a decoy. */
        byte[] bytes;

        Sector(byte[] bytes) {
            this.bytes = bytes;
        }
    }

    private static final Sector BLANK = new Sector(new byte[SECTOR]);

    private static final class Inode {
        // The forced name or content is first in each list, and the present one last.
        final List<Path> names = new ArrayList<>();
        final NavigableMap<Integer, List<Sector>> sectors = new TreeMap<>();

        /** What the file held when it was last reused. */
        Map<Integer, Sector> old = Map.of();

        Map<Integer, Sector> choose(Function<List<Sector>, Sector> choice) {
            Map<Integer, Sector> chosen = new TreeMap<>();
            sectors.forEach((offset, contents) -> chosen.put(offset, choice.apply(contents)));
            return chosen;
        }
    }

    private final Path part;
    private final Path counters;
    private final Map<FileIdentity, Inode> inodes = new LinkedHashMap<>();
    private final NavigableSet<Integer> pages = new TreeSet<>();

    ModelDisk(Path part, Path counters) {
        this.part = part;
        this.counters = counters;
    }

    void watch(int start, int end) {
        for (int page = start & -PAGE; page < Math.min(end, QueueLayout.BYTES); page += PAGE) {
            pages.add(page);
        }
    }

    /** Notes the present state of every file. Nothing may be changing them. */
    void observe() throws IOException {
        List<FileIdentity> present = new ArrayList<>(List.of(observe(counters)));
        for (Path file : Disk.list(part)) {
            if (!file.toString().endsWith(".cq4t")) {
                present.add(observe(file));
            }
        }
        inodes.keySet().retainAll(present);
    }

    FileIdentity observe(Path file) throws IOException {
        FileIdentity identity = FileIdentity.of(file);
        Inode inode = inodes.computeIfAbsent(identity, _ -> new Inode());
        if (!inode.names.contains(file)) {
            if (!inode.names.isEmpty() && inode.names.getLast().toString().endsWith(".spare")) {
                noteReuse(inode);
            }
            inode.names.add(file);
        }
        byte[] page = new byte[PAGE];
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            for (int offset : pages.headSet((int) in.length())) {
                in.seek(offset);
                in.readFully(page);
                for (int at = 0; at < PAGE; at += SECTOR) {
                    List<Sector> contents =
                            inode.sectors.computeIfAbsent(offset + at, _ -> new ArrayList<>(List.of(BLANK)));
                    if (!Arrays.equals(contents.getLast().bytes, 0, SECTOR, page, at, at + SECTOR)) {
                        contents.add(new Sector(Arrays.copyOfRange(page, at, at + SECTOR)));
                    }
                }
            }
        }
        return identity;
    }

    /** The old bytes get sectors of their own, so that decoys change no earlier crash. Then the head is blanked. */
    private static void noteReuse(Inode inode) {
        inode.old = inode.choose(contents -> new Sector(contents.getLast().bytes));
        inode.sectors.replaceAll((offset, _) -> new ArrayList<>(List.of(inode.old.get(offset))));
        inode.sectors.headMap(QueueLayout.HEAD_BYTES).values().forEach(contents -> contents.add(BLANK));
    }

    private Inode inode(Path file) {
        return inodes.values().stream()
                .filter(inode -> inode.names.getLast().equals(file))
                .findFirst()
                .orElseThrow();
    }

    /** What the file held when it was last reused, or nothing if the file is new. */
    Map<Integer, Sector> oldBytes(Path file) {
        return inode(file).old;
    }

    /** Notes that a file's bytes and its name have reached the disk. */
    void force(Path file) {
        Inode inode = inode(file);
        keepLast(inode.names);
        inode.sectors.values().forEach(ModelDisk::keepLast);
    }

    void forceAll() {
        inodes.values().forEach(inode -> force(inode.names.getLast()));
    }

    private static void keepLast(List<?> states) {
        states.subList(0, states.size() - 1).clear();
    }

    Map<Path, Map<Integer, Sector>> afterKill() {
        Map<Path, Map<Integer, Sector>> files = new TreeMap<>();
        inodes.values().forEach(inode -> files.put(inode.names.getLast(), inode.choose(List::getLast)));
        return files;
    }

    /**
     * What a kill leaves after that many steps of a file's reuse: step 1 blanks the spare's head, step 2 renames the
     * spare, and each further step writes one more sector of Chronicle's headers and claims.
     */
    Map<Path, Map<Integer, Sector>> afterKillInReuse(Path file, int steps) {
        Inode inode = inode(file);
        Map<Integer, Sector> sectors = new TreeMap<>(inode.old);
        if (steps >= 1) {
            sectors.replaceAll((offset, old) -> offset < QueueLayout.HEAD_BYTES ? BLANK : old);
        }
        headerSectors(inode).stream()
                .limit(Math.max(0, steps - 2))
                .forEach(offset -> sectors.put(offset, inode.sectors.get(offset).getLast()));
        Map<Path, Map<Integer, Sector>> files = afterKill();
        files.remove(file);
        files.put(steps >= 2 ? file : inode.names.get(inode.names.size() - 2), sectors);
        return files;
    }

    int stepsOfReuse(Path file) {
        return 2 + headerSectors(inode(file)).size();
    }

    private static List<Integer> headerSectors(Inode inode) {
        return inode.sectors.keySet().stream()
                .filter(offset -> inode.sectors.get(offset).getLast() != BLANK
                        && inode.sectors.get(offset).getLast() != inode.old.get(offset))
                .toList();
    }

    /** Each file loses few, half or most of its unforced writes, either by sectors or by whole pages. */
    Map<Path, Map<Integer, Sector>> afterPowerLoss(Random random) {
        Map<Path, Map<Integer, Sector>> files = new TreeMap<>();
        for (Inode inode : inodes.values()) {
            double loss = List.of(0.0, 0.03, 0.2, 0.5, 0.95).get(random.nextInt(5));
            int unit = random.nextBoolean() ? SECTOR : PAGE;
            long seed = random.nextLong();
            Map<Integer, Sector> sectors = new TreeMap<>();
            inode.sectors.forEach((offset, contents) -> {
                SplittableRandom fate = new SplittableRandom(seed + offset / unit);
                boolean isBehind = fate.nextDouble() < loss;
                int kept = fate.nextBoolean() ? 0 : (int) (fate.nextDouble() * contents.size());
                sectors.put(offset, isBehind ? contents.get(kept) : contents.getLast());
            });
            int name = random.nextInt(4) == 0 ? random.nextInt(inode.names.size()) : inode.names.size() - 1;
            files.put(inode.names.get(name), sectors);
        }
        return files;
    }
}
