package io.rdmo.it.readers;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.memory.Layouts;
import io.rdmo.internal.store.Counters;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A running worker, an endpoint, and the smallest ring. */
abstract class Fixture {
    static final int CAPACITY = 256;

    /** A timeout that outlasts the test's patience, so that a reader cannot be saved by its last look. */
    static final long LONG_MILLIS = 2 * PATIENCE.toMillis();

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    Target target;
    Region ring;
    Endpoint out;
    long outId;

    @BeforeEach
    final void openTarget() throws IOException {
        target = sandbox.open().target("collector");
        ring = target.createRing("events", 512);
        out = target.endpoint("sensor");
        outId = idOf(out);
        sandbox.startWorker();
    }

    long idOf(Endpoint endpoint) throws IOException {
        try (Counters counters =
                sandbox.store().target(target.name()).endpoint(endpoint.name()).counters()) {
            return counters.id();
        }
    }

    Driver start(Language language) throws Exception {
        return sandbox.own(new Driver(language.driver()));
    }

    Driver readerAt(long position, Language language) throws Exception {
        Driver reader = start(language);
        assertThat(reader.ask("open", ring.path().orElseThrow())).isEqualTo(openedAt(position));
        return reader;
    }

    String openedAt(long position) {
        return "generation " + ring.generation() + " at " + position;
    }

    void push(String... records) {
        for (String record : records) {
            out.push(ring, record.getBytes(UTF_8));
        }
        out.flush(PATIENCE);
    }

    /** Goes on with the target in that directory, under a new worker. */
    void serve(Path directory) throws IOException {
        open(directory);
        sandbox.own(Worker.start(directory));
    }

    void open(Path directory) {
        target = sandbox.own(Rdmo.open(directory)).target("collector");
        ring = target.createRing("events", 512);
        out = target.endpoint("sensor");
    }

    /** Closes the endpoint, and stops the first worker cleanly. */
    void stop() {
        out.close();
        sandbox.stopWorker();
    }

    /** Runs a command of rdmo's that must succeed, and returns its output. */
    static String rdmo(Path directory, String... arguments) {
        Commands.Result result = attempt(directory, arguments);
        assertThat(result.status()).as("the status, with %s", result.err()).isZero();
        return result.out();
    }

    static Commands.Result attempt(Path directory, String... arguments) {
        return Commands.run(
                directory,
                Stream.concat(Stream.of(arguments), Stream.of("--target", "collector"))
                        .toArray(String[]::new));
    }

    /** Copies as {@code cp -a} does: into a new directory, or over the files of one that exists. */
    static Path copy(Path from, Path to) throws Exception {
        assertThat(new ProcessBuilder("cp", "-aT", from.toString(), to.toString())
                        .start()
                        .waitFor())
                .isZero();
        return to;
    }

    /** A record as a driver prints it. */
    static String line(long position, long endpoint, byte[] payload) {
        return position + " " + endpoint + " " + HexFormat.of().formatHex(payload);
    }

    String line(long position, String payload) {
        return line(position, outId, payload.getBytes(UTF_8));
    }

    static MemorySegment map(Region region, Arena arena) throws IOException {
        try (FileChannel file =
                FileChannel.open(region.path().orElseThrow(), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return file.map(MapMode.READ_WRITE, 0, file.size(), arena);
        }
    }

    static long peek(Region region, long offset) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            return map(region, arena).get(Layouts.I64, offset);
        }
    }

    /** Changes a word behind everyone's back, and returns what it was. */
    static long poke(Region region, long offset, long word) throws IOException {
        long old = peek(region, offset);
        try (Arena arena = Arena.ofConfined()) {
            map(region, arena).set(Layouts.I64, offset, word);
        }
        return old;
    }
}
