package io.rdmo.internal.queue;

import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/**
 * The files of a queue, numbered from 1. Chronicle rolls only by time, so it is given a clock that stands still and
 * steps one roll period for each file. The wall clock then cannot hide a write by stepping back.
 *
 * <p>A position is a file's number in the high 32 bits, and the offset of an excerpt's header in the low.
 */
final class QueueFiles {
    /** No excerpt reaches past this, so each file is a single mapping. */
    static final int BYTES = 64 << 20;

    private static final long PERIOD_MILLIS = TimeUnit.MINUTES.toMillis(5);
    private static final DateTimeFormatter NAME =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmm'V.cq4'", Locale.ROOT).withZone(ZoneOffset.UTC);

    private QueueFiles() {}

    static long timeMillis(int number) {
        return number * PERIOD_MILLIS;
    }

    static Path path(Path queue, int number) {
        return queue.resolve(NAME.format(Instant.ofEpochMilli(timeMillis(number))));
    }

    static long position(int number, long offset) {
        return (long) number << 32 | offset;
    }

    static int number(long position) {
        return (int) (position >>> 32);
    }

    static int offset(long position) {
        return (int) position;
    }
}
