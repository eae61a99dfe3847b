package io.rdmo.internal.queue;

import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.SegmentFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * Locates the files of a queue. The files are numbered from 1, and each writer starts a <i>part</i>: a Chronicle Queue
 * of its own, in a directory named for its first file. Chronicle therefore never meets another writer's lock, or any
 * damage.
 *
 * <p>Chronicle rolls only by time, so it is given a clock that stands still and steps one roll period for each file.
 * The wall clock then cannot hide a write by stepping back.
 */
public final class QueueLayout {
    /** No excerpt reaches past this size, so each file is a single mapping. */
    public static final int BYTES = 64 << 20;

    /** Chronicle's header and index lie within this many bytes at the start of each file. */
    public static final int HEAD_BYTES = 64 << 10;

    private static final long PERIOD_MILLIS = TimeUnit.MINUTES.toMillis(5);
    private static final DateTimeFormatter NAME =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmm'V.cq4'", Locale.ROOT).withZone(ZoneOffset.UTC);

    private QueueLayout() {}

    static long timeMillis(int number) {
        return number * PERIOD_MILLIS;
    }

    static Path part(Path queue, int firstFile) {
        return new SegmentFiles(queue).path(firstFile);
    }

    public static Path inPart(Path part, int number) {
        return part.resolve(NAME.format(Instant.ofEpochMilli(timeMillis(number))));
    }

    /** The path that the file with that number has, or would have. */
    public static Path find(Path queue, int number) throws IOException {
        Integer first =
                Files.isDirectory(part(queue, number)) ? null : parts(queue).floorKey(number);
        return inPart(part(queue, first == null ? number : first), number);
    }

    /** The parts, by the number of their first file. */
    public static NavigableMap<Integer, Path> parts(Path queue) throws IOException {
        NavigableMap<Integer, Path> parts = new TreeMap<>();
        for (int first : new SegmentFiles(queue).numbers()) {
            parts.put(first, part(queue, first));
        }
        return parts;
    }

    /** The numbers of a part's files, in order. */
    public static List<Integer> numbers(Path part) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        for (String name : Disk.names(part)) {
            if (name.length() == 18
                    && name.endsWith("V.cq4")
                    && name.charAt(8) == '-'
                    && Disk.hasDigits(name, 0, 8)
                    && Disk.hasDigits(name, 9, 13)) {
                numbers.add(numberOf(name));
            }
        }
        numbers.sort(null);
        return numbers;
    }

    /** Parses by hand: retention lists a part for every expired file, and the formatter would dominate that work. */
    private static int numberOf(String name) {
        LocalDateTime time = LocalDateTime.of(
                digits(name, 0, 4), digits(name, 4, 6), digits(name, 6, 8), digits(name, 9, 11), digits(name, 11, 13));
        return (int) (time.toInstant(ZoneOffset.UTC).toEpochMilli() / PERIOD_MILLIS);
    }

    private static int digits(String name, int start, int end) {
        return Integer.parseInt(name, start, end, 10);
    }
}
