package io.rdmo.internal.cli.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.history.print.Escapes;
import io.rdmo.internal.store.Failures;
import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * A command's three standard streams and its environment. Printed text has its control characters escaped, whichever
 * name, path or script it came from.
 *
 * @param isScreen whether standard output is a terminal
 */
public record Terminal(
        InputStream in, OutputStream out, PrintStream err, boolean isScreen, Map<String, String> environment) {
    public static Terminal ofProcess() {
        return new Terminal(
                new FileInputStream(FileDescriptor.in),
                new FileOutputStream(FileDescriptor.out),
                new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8),
                isScreen(1),
                System.getenv());
    }

    /** Whether a file descriptor is a terminal. {@link System#console} would say no if any stream is redirected. */
    public static boolean isScreen(int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString()
                    .matches("/dev/(pts/|tty|console).*");
        } catch (IOException noProc) {
            return Optional.ofNullable(System.console())
                    .filter(Console::isTerminal)
                    .isPresent();
        }
    }

    /** Returns an environment variable unless it is blank. Strips it, since an env file may leave a line ending. */
    public Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).map(String::strip).filter(value -> !value.isEmpty());
    }

    /** Prints one line of a result. */
    public void result(String line) throws IOException {
        byte[] bytes = (Escapes.printable(line) + "\n").getBytes(UTF_8);
        write(bytes, bytes.length);
    }

    /** Writes bytes as they are, and returns false if nobody reads them any more, as after {@code | head}. */
    public boolean write(byte[] bytes, int length) throws IOException {
        try {
            out.write(bytes, 0, length);
            return true;
        } catch (IOException e) {
            // Java gives no errno, so the launcher fixes the locale that this text depends on.
            if ("Broken pipe".equals(e.getMessage())) {
                return false;
            }
            throw new IOException("cannot write to standard output: " + Failures.explain(e), e);
        }
    }

    /** Prints a message on standard error. */
    public void tell(String message) {
        err.println("rdmo: " + Escapes.printable(message));
    }
}
