package io.rdmo.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;

/**
 * The whole life of the archive's {@code bin/rdmo send}, launcher included, which appends one record through a running
 * worker and waits for its flush. That of {@code status} is reported beside it.
 */
final class StartupTrial implements Trial {
    private final Path directory;
    private final boolean cached;
    private final String launcher;
    private final Rdmo rdmo;
    private final Pointer tail;
    private final Child worker;

    /** Builds the archive and unpacks it in the directory. */
    StartupTrial(Path directory, boolean cached) throws IOException {
        this(directory, unpackArchive(directory), cached);
    }

    /** Without its cache, the JVM still has the archive of core classes that comes with the JDK. */
    StartupTrial(Path directory, Path launcher, boolean cached) throws IOException {
        this.directory = directory;
        this.cached = cached;
        this.launcher = launcher.toString();
        run(this.launcher, "--version");

        rdmo = Rdmo.open(state());
        Target target = rdmo.target("default");
        tail = target.create("words", Long.BYTES).pointer(0, target.create("data", Case.STARTUP.recordBytes));
        worker = WorkerProcess.start(state(), Settings.DEFAULTS);
    }

    private static Path unpackArchive(Path directory) throws IOException {
        String archive =
                run(new ProcessBuilder(System.getProperty("rdmo.checkout") + "/bin/dist", directory.toString()));
        run(new ProcessBuilder("tar", "-xzf", archive, "--strip-components=1", "-C", directory.toString()));
        return directory.resolve("bin/rdmo");
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(Case.STARTUP.recordBytes, number);
        String record = HexFormat.of().formatHex(payloads.pool, payloads.start(0), payloads.start(0) + payloads.size);
        Path script = Files.writeString(directory.resolve("script"), """
                {"op":"append","pointer":{"region":"words","offset":0},"region":"data","hex":"%s"}
                """.formatted(record));
        tail.set(0);

        long start = System.nanoTime();
        run(launcher, "send", script.toString(), "--endpoint", "initiator");
        double send = Trial.millis(start);
        Appends.checkInOrder(tail, 1, payloads);

        start = System.nanoTime();
        run(launcher, "status");
        return Map.of(MAIN, send, "status_ms", Trial.millis(start));
    }

    private Path state() {
        return directory.resolve("state");
    }

    private String run(String... command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("RDMO_DIR", state().toString());
        builder.environment().put("RDMO_CACHE", cached ? "" : "off");
        return run(builder);
    }

    private static String run(ProcessBuilder builder) throws IOException {
        Process process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(builder.command() + " ended with status " + process.exitValue());
        }
        return out.strip();
    }

    @Override
    public void close() throws IOException {
        try (rdmo) {
            worker.close();
        }
    }
}
