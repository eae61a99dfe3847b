package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.cli.base.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;

/** Runs a command in this JVM, for tests of other packages. */
public final class Commands {
    private Commands() {}

    public record Result(int status, String out, String err) {}

    public static Result run(Path directory, String... arguments) {
        return run(directory, new ByteArrayOutputStream(), arguments);
    }

    /** Another thread may watch its output grow. */
    public static Result run(Path directory, ByteArrayOutputStream out, String... arguments) {
        return run(Map.of("RDMO_DIR", directory.toString()), out, arguments);
    }

    public static Result run(Map<String, String> variables, ByteArrayOutputStream out, String... arguments) {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Terminal terminal =
                new Terminal(InputStream.nullInputStream(), out, new PrintStream(err, true, UTF_8), false, variables);
        int status = Main.run(terminal, arguments);
        return new Result(status, out.toString(UTF_8), err.toString(UTF_8));
    }
}
