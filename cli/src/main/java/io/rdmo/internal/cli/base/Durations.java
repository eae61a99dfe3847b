package io.rdmo.internal.cli.base;

import io.rdmo.internal.store.Names;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Times as people write them. A bare number could be in any unit, so only 0 may go without one. */
public final class Durations implements ITypeConverter<Duration> {
    private static final Pattern TIME = Pattern.compile("(\\d{1,40}(?:\\.\\d{1,40})?) ?(ms|s|m|min|h)");

    @Override
    public Duration convert(String text) {
        Matcher time = TIME.matcher(text.equals("0") ? "0s" : text.toLowerCase(Locale.ROOT));
        if (!time.matches()) {
            throw new TypeConversionException(Names.quote(text) + " is not a time: write 500ms, 5s, 2m or 1h");
        }
        Duration unit = switch (time.group(2)) {
            case "ms" -> Duration.ofMillis(1);
            case "s" -> Duration.ofSeconds(1);
            case "h" -> Duration.ofHours(1);
            default -> Duration.ofMinutes(1);
        };
        BigDecimal nanos = new BigDecimal(time.group(1)).multiply(BigDecimal.valueOf(unit.toNanos()));
        if (nanos.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
            throw new TypeConversionException(Names.quote(text) + " is longer than the limit of 292 years");
        }
        return Duration.ofNanos(nanos.setScale(0, RoundingMode.UP).longValueExact());
    }
}
