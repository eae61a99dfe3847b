package io.rdmo.it.clients;

import io.rdmo.testing.Needs;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The Python that has redis-py and NumPy: Debian's, unless {@code -Drdmo.python} names another. */
public final class Python {
    public static final String PROGRAM = System.getProperty("rdmo.python", "/usr/bin/python3");
    public static final Path PACKAGE = Path.of(System.getProperty("rdmo.checkout"), "clients", "python");

    private Python() {}

    public static void require(String... modules) throws InterruptedException {
        String program =
                "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1].split())))";
        Needs.requireWrapper(
                List.of(PROGRAM, "-c", program, String.join(" ", modules)), PROGRAM + " with " + List.of(modules));
    }

    /** A command in which {@code import rdmo} finds the checkout's package. */
    static List<String> command(String... arguments) {
        return Stream.concat(Stream.of("env", "PYTHONPATH=" + PACKAGE, PROGRAM, "-B"), Stream.of(arguments))
                .toList();
    }
}
