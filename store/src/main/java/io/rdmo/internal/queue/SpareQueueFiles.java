package io.rdmo.internal.queue;

import io.rdmo.internal.store.SegmentFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * The expired files of a part, which retention renames to {@code NUMBER.spare} while the part's writer streams. An
 * instance keeps that writer's mappings until their files are reused. One thread uses an instance at a time.
 */
public final class SpareQueueFiles {
    private static final String SUFFIX = ".spare";

    /** Enough for the default history and backlog. With more history, files are mapped again. */
    private static final int MAX_MAPPINGS = 32;

    private final Path part;
    private final SequencedMap<Integer, WritableMapping> mappings = new LinkedHashMap<>();

    SpareQueueFiles(Path part) {
        this.part = part;
    }

    private static Path path(Path part, int number) {
        return new SegmentFiles(part, SUFFIX).path(number);
    }

    private static List<Integer> numbers(Path part) throws IOException {
        return new SegmentFiles(part, SUFFIX).numbers();
    }

    /** For retention: turns an expired file into a spare, unless the part has {@code most} or it is hard-linked. */
    public static void keep(Path part, int number, int most) throws IOException {
        Path file = QueueLayout.inPart(part, number);
        if (numbers(part).size() < most && SegmentFiles.hasOneName(file)) {
            Files.move(file, path(part, number), StandardCopyOption.ATOMIC_MOVE);
        }
    }

    public static void delete(Path part) throws IOException {
        for (int number : numbers(part)) {
            Files.deleteIfExists(path(part, number));
        }
    }

    void keepMapping(int number, WritableMapping mapping) {
        mappings.put(number, mapping);
    }

    /** Moves a spare, if there is one, to that path with a blank head. Returns the spare's kept mapping, or null. */
    @Nullable
    WritableMapping reuse(Path file) throws IOException {
        List<Integer> numbers = numbers(part);
        if (numbers.isEmpty()) {
            return null;
        }
        int number = numbers.getLast();
        SegmentFiles.reuse(path(part, number), new byte[QueueLayout.HEAD_BYTES], file);
        return mappings.remove(number);
    }

    /** Unmaps files that retention has deleted, whose disk a mapping would keep. Files expire oldest first. */
    void unmapDeleted() {
        var kept = mappings.entrySet().iterator();
        while (kept.hasNext()) {
            var oldest = kept.next();
            if (mappings.size() <= MAX_MAPPINGS && Files.exists(QueueLayout.inPart(part, oldest.getKey()))) {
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
