package io.rdmo.internal.queue;

import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * The expired files of a part, which retention renames {@code NUMBER.spare} while the part's writer streams. An object
 * is that writer's side: it keeps the mappings of its files until they come back. One thread uses it at a time.
 */
final class SpareFiles {
    private static final String SUFFIX = ".spare";

    /** Enough for the default history and backlog. With more history, files are mapped again. */
    private static final int MAX_MAPPINGS = 32;

    private final Path part;
    private final SequencedMap<Integer, WritableMapping> mappings = new LinkedHashMap<>();

    SpareFiles(Path part) {
        this.part = part;
    }

    private static Path path(Path part, int number) {
        return part.resolve(Disk.numbered(number) + SUFFIX);
    }

    private static List<Integer> numbers(Path part) throws IOException {
        return Disk.listNumbers(part, SUFFIX);
    }

    /** For retention: makes a spare of an expired file, unless the part has that many, or the file has another name. */
    static void offer(Path part, int number, int most) throws IOException {
        Path file = QueueFiles.inPart(part, number);
        if (numbers(part).size() < most
                && Files.getAttribute(file, "unix:nlink").equals(1)) {
            Files.move(file, path(part, number), StandardCopyOption.ATOMIC_MOVE);
        }
    }

    static void delete(Path part) throws IOException {
        for (int number : numbers(part)) {
            Files.deleteIfExists(path(part, number));
        }
    }

    void keepMapping(int number, WritableMapping mapping) {
        mappings.put(number, mapping);
    }

    /** Moves a spare to that path with its head blank, if there is one, and returns its mapping, if that was kept. */
    @Nullable
    WritableMapping reuse(Path file) throws IOException {
        List<Integer> numbers = numbers(part);
        if (numbers.isEmpty()) {
            return null;
        }
        int number = numbers.getLast();
        // Before the rename, so that a kill leaves no old excerpts under a queue file's name.
        try (RandomAccessFile spare = new RandomAccessFile(path(part, number).toFile(), "rw")) {
            spare.write(new byte[QueueFiles.HEAD_BYTES]);
        }
        Files.move(path(part, number), file, StandardCopyOption.ATOMIC_MOVE);
        return mappings.remove(number);
    }

    /** A mapping keeps the disk of a file that retention has deleted. Files go in order, so the oldest is looked at. */
    void unmapDeleted() {
        var kept = mappings.entrySet().iterator();
        while (kept.hasNext()) {
            var oldest = kept.next();
            if (mappings.size() <= MAX_MAPPINGS && Files.exists(QueueFiles.inPart(part, oldest.getKey()))) {
                return;
            } else if (mappings.size() > MAX_MAPPINGS || !Files.exists(path(part, oldest.getKey()))) {
                oldest.getValue().unmap();
                kept.remove();
            }
        }
    }

    void unmapAll() {
        mappings.values().forEach(WritableMapping::unmap);
        mappings.clear();
    }
}
