package io.rdmo.it.fuzz;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The methods that Jazzer calls in the child JVM, whose working directory is scratch. */
public final class Driver {
    static final String TARGET = "rdmo.fuzz.target";
    static final String CORPUS = "corpus";

    private static final Map<String, Long> OUTCOMES = new TreeMap<>();
    private static FuzzTarget target;

    private Driver() {}

    public static void fuzzerInitialize() throws Exception {
        target = Class.forName(System.getProperty(TARGET))
                .asSubclass(FuzzTarget.class)
                .getConstructor(Path.class)
                .newInstance(Files.createDirectory(Path.of("files").toAbsolutePath()));
        List<byte[]> seeds = target.seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(Path.of(CORPUS, "seed-" + i), seeds.get(i));
        }
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        OUTCOMES.merge(target.run(input), 1L, Long::sum);
    }

    public static void fuzzerTearDown() {
        System.out.println("outcomes: " + OUTCOMES);
    }
}
