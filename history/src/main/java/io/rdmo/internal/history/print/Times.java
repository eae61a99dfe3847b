package io.rdmo.internal.history.print;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Formats fixed-width UTC times. Caches the last result, since a group's requests share a time. Not thread-safe. */
public final class Times {
    private static final DateTimeFormatter FORMAT = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private long lastMillis;
    private String last = of(0);

    public static String of(long millis) {
        return FORMAT.format(Instant.ofEpochMilli(millis));
    }

    String cached(long millis) {
        if (millis != lastMillis) {
            lastMillis = millis;
            last = of(millis);
        }
        return last;
    }
}
