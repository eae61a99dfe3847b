package io.rdmo.internal.cli.history;

import io.rdmo.internal.cli.base.Durations;
import io.rdmo.internal.store.Names;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.util.Locale;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Points in time as people write them, in milliseconds since 1970. */
final class TimeArguments implements ITypeConverter<Long> {
    private static final DateTimeFormatter FORMAT = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .appendPattern("['T'HH:mm[:ss]")
            .optionalStart()
            .appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, true)
            .optionalEnd()
            .appendPattern("[XXX][XX]]")
            .parseDefaulting(ChronoField.HOUR_OF_DAY, 0)
            .parseDefaulting(ChronoField.OFFSET_SECONDS, 0)
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    @Override
    public Long convert(String text) {
        try {
            return text.contains("-")
                    ? OffsetDateTime.parse(text.strip().replace(' ', 'T'), FORMAT)
                            .toInstant()
                            .toEpochMilli()
                    : System.currentTimeMillis() - new Durations().convert(text).toMillis();
        } catch (DateTimeParseException | TypeConversionException | ArithmeticException e) {
            throw new TypeConversionException(Names.quote(text)
                    + " is not a moment: write 2026-03-01T09:30:00Z (UTC unless it says), or 5m for so long ago");
        }
    }
}
