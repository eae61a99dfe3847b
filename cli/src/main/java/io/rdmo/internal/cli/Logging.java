package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.history.print.Escapes;
import java.io.PrintStream;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sets up the command line's log. A settings file in the jar would also bind programs that embed the jar. */
final class Logging {
    private static final String PREFIX = "org.slf4j.simpleLogger.";
    private static final Map<String, String> SETTINGS = Map.of(
            "showDateTime", "true",
            "dateTimeFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
            "showThreadName", "false",
            "log.net.openhft", "warn");

    private Logging() {}

    /** Must run before the first logger is created. System properties that are already set win. */
    static void configure(PrintStream err) {
        SETTINGS.forEach((name, value) -> System.getProperties().putIfAbsent(PREFIX + name, value));
        System.setErr(new PrintStream(err, true, UTF_8) {
            @Override
            public void println(@Nullable String line) {
                super.println(Escapes.printable(String.valueOf(line)));
            }
        });
    }
}
