package io.rdmo.internal.cli.base;

import io.rdmo.internal.store.Names;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Numbers of bytes, as people write and read them. */
public final class Sizes implements ITypeConverter<Long> {
    private static final String PREFIXES = "kmgt";
    private static final Pattern HEX = Pattern.compile("0x([0-9a-f]{1,40})");
    private static final Pattern DECIMAL =
            Pattern.compile("(\\d{1,40}(?:\\.\\d{1,40})?) ?(?:b|([" + PREFIXES + "])(b|i|ib)?)?");

    @Override
    public Long convert(String text) {
        BigDecimal bytes = parse(text);
        if (bytes.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
            throw new TypeConversionException(Names.quote(text) + " is more than 2^63 - 1 bytes");
        }
        if (bytes.stripTrailingZeros().scale() > 0) {
            throw new TypeConversionException(Names.quote(text) + " is not a whole number of bytes");
        }
        return bytes.longValueExact();
    }

    private static BigDecimal parse(String text) {
        String lowered = text.toLowerCase(Locale.ROOT);
        Matcher hex = HEX.matcher(lowered);
        if (hex.matches()) {
            return new BigDecimal(new BigInteger(hex.group(1), 16));
        }
        Matcher decimal = DECIMAL.matcher(lowered);
        if (!decimal.matches()) {
            throw new TypeConversionException(Names.quote(text) + " is not a size: write 4096, 64k, 64KiB or 1GB");
        }
        int power = decimal.group(2) == null ? 0 : PREFIXES.indexOf(decimal.group(2)) + 1;
        BigDecimal step = BigDecimal.valueOf("b".equals(decimal.group(3)) ? 1000 : 1024);
        return new BigDecimal(decimal.group(1)).multiply(step.pow(power));
    }

    /** Formats a size in the largest binary unit that fits, with one decimal place unless the number is whole. */
    public static String show(long bytes) {
        int power = Math.min(PREFIXES.length(), (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
        if (power == 0) {
            return bytes + " B";
        }
        long unit = 1L << (10 * power);
        String number = bytes % unit == 0
                ? Long.toString(bytes / unit)
                : String.format(Locale.ROOT, "%.1f", (double) bytes / unit);
        return number + " " + Character.toUpperCase(PREFIXES.charAt(power - 1)) + "iB";
    }
}
