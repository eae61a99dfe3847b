package io.rdmo.it.readers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Needs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** How to run a program that uses one of the readers. */
enum Language {
    C("gcc", "c"),
    PYTHON("python3", "py");

    static final Path CHECKOUT = Path.of(System.getProperty("rdmo.checkout"));
    private static final Path CLIENTS = CHECKOUT.resolve("clients");
    private static final String C_FLAGS = "-std=c11 -O2 -Wall -Wextra -Wpedantic -Wconversion -Werror"
            + " -fsanitize=undefined -fsanitize-undefined-trap-on-error";
    private static final Map<Language, List<String>> DRIVERS = new ConcurrentHashMap<>();

    private final String tool;
    private final String extension;

    Language(String tool, String extension) {
        this.tool = tool;
        this.extension = extension;
    }

    /** The command of the program that {@link Driver} talks to, which is built once. */
    List<String> driver() throws IOException, InterruptedException {
        if (!DRIVERS.containsKey(this)) {
            Path source = CHECKOUT.resolve("it/src/test/resources/io/rdmo/it/readers/driver." + extension);
            DRIVERS.put(this, build(source, CHECKOUT.resolve("it/target/reader-driver")));
        }
        return DRIVERS.get(this);
    }

    /** Returns the command that runs that source. */
    List<String> build(Path source, Path executable) throws IOException, InterruptedException {
        Needs.require(
                Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .anyMatch(directory -> Files.isExecutable(Path.of(directory, tool))),
                tool);
        if (this == PYTHON) {
            Needs.require(System.getProperty("os.arch").equals("amd64"), "an x86-64 processor");
            // The one on the path may be a version manager's script, which is slow to start.
            String python = run(List.of(tool, "-c", "import sys; print(sys.executable)"));
            return List.of(
                    "env",
                    "PYTHONPATH=" + CLIENTS.resolve("python"),
                    python.strip(),
                    "-B",
                    "-Werror",
                    source.toString());
        }
        List<String> compile =
                new ArrayList<>(List.of(tool, "-I" + CLIENTS.resolve("c"), "-o" + executable, source.toString()));
        compile.addAll(List.of(C_FLAGS.split(" ")));
        run(compile);
        return List.of(executable.toString());
    }

    private static String run(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s, which said %s", command, output).isZero();
        return output;
    }
}
