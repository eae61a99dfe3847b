package io.rdmo.internal.cli.base;

import java.nio.file.Path;
import picocli.CommandLine.TypeConversionException;

/** Paths as people write them, in places where no shell may have read them. */
public final class PathNames {
    private PathNames() {}

    /** Refuses what a shell would have changed. Taken as it is, it would name a new directory under the current one. */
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

    /** Likewise. The files of variables that systemd and containers read also keep a comment that follows a value. */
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
