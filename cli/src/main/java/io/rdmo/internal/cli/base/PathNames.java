package io.rdmo.internal.cli.base;

import java.nio.file.Path;
import picocli.CommandLine.TypeConversionException;

/** Paths as people write them, in places where no shell may have read them. */
public final class PathNames {
    private PathNames() {}

    /** Refuses a ~ or quotes that no shell has expanded. Taken literally, they would name a new relative directory. */
    public static Path parse(String text) {
        if (text.equals("~") || text.startsWith("~/")) {
            throw new TypeConversionException("no shell has expanded the ~ of " + text + ": write the whole path, or ./"
                    + text + " if you mean it");
        } else if (text.matches("(?s)([\"']).*\\1")) {
            throw new TypeConversionException("no shell has removed the quotes of " + text
                    + ": leave them out, or put ./ first if you mean them");
        }
        return Path.of(text);
    }

    /** Like {@link #parse}, but also refuses a trailing comment, which systemd's and containers' env files keep. */
    static Path ofVariable(String name, String value) {
        if (value.matches("(?s).*(\\s#\\s|[\\r\\n]).*")) {
            throw new IllegalArgumentException(
                    name + " holds a comment or a second line: leave only the path in " + value);
        }
        try {
            return parse(value);
        } catch (TypeConversionException e) {
            throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
        }
    }
}
