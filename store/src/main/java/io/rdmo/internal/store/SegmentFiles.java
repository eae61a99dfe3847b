package io.rdmo.internal.store;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/**
 * The numbered files of a log, which is what a queue and a journal have in common: the oldest file expires, and may be
 * kept as a spare to become the next. A name is nine digits and the suffix, so names sort as their numbers do.
 */
public record SegmentFiles(Path directory, String suffix) {
    private static final int DIGITS = 9;

    /** With less free disk than this, saving disk matters more than the speed that a spare gives. */
    private static final long MIN_FREE_BYTES = 1 << 30;

    public SegmentFiles(Path directory) {
        this(directory, "");
    }

    public Path path(int number) {
        String digits = Integer.toString(number);
        return directory.resolve("0".repeat(Math.max(0, DIGITS - digits.length())) + digits + suffix);
    }

    /** The numbers of the files that exist, in order. */
    public List<Integer> numbers() throws IOException {
        List<Integer> numbers = new ArrayList<>();
        for (String name : Disk.names(directory)) {
            if (name.length() == DIGITS + suffix.length() && name.endsWith(suffix) && Disk.hasDigits(name, 0, DIGITS)) {
                numbers.add(Integer.parseInt(name, 0, DIGITS, 10));
            }
        }
        numbers.sort(null);
        return numbers;
    }

    public static boolean hasDiskForSpares(Path path) {
        return path.toFile().getUsableSpace() >= MIN_FREE_BYTES;
    }

    /** Whether the file may be overwritten. A second hard link may belong to a backup. */
    public static boolean hasOneName(Path file) throws IOException {
        return Files.getAttribute(file, "unix:nlink").equals(1);
    }

    /** Renames a spare to be the next file. The head is written first, so a kill never exposes the old head. */
    public static void reuse(Path spare, byte[] head, Path file) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(spare.toFile(), "rw")) {
            out.write(head);
        }
        Files.move(spare, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
