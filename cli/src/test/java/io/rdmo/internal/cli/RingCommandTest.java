package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.internal.cli.base.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;

/** For tests of commands on the ring {@code events}. */
@Timeout(120)
abstract class RingCommandTest extends CommandTest {
    void createRing(String size) {
        done("region", "create", "events", "--ring", "--size", size);
    }

    /** Pushes through the API, on endpoint {@code api}, and waits for the worker. */
    void push(byte[]... records) {
        try (Rdmo rdmo = Rdmo.open(directory())) {
            Target target = rdmo.target("default");
            Region ring = target.region("events");
            Endpoint out = target.endpoint("api");
            for (byte[] record : records) {
                out.push(ring, record);
            }
            out.flush(Duration.ofSeconds(30));
        }
    }

    /** Takes what the ring holds, through the API. */
    List<byte[]> drain() {
        List<byte[]> records = new ArrayList<>();
        try (Rdmo rdmo = Rdmo.open(directory());
                RingReader reader = rdmo.target("default").region("events").reader()) {
            while (reader.next()) {
                records.add(reader.payload().toArray(ValueLayout.JAVA_BYTE));
            }
            reader.release();
        }
        return records;
    }

    /** Runs a command whose output goes elsewhere than to its result. */
    Result into(OutputStream out, String... arguments) {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Terminal terminal = new Terminal(
                InputStream.nullInputStream(), out, new PrintStream(err, true, UTF_8), false, environment());
        return new Result(Main.run(terminal, arguments), "", err.toString(UTF_8));
    }

    static CompletableFuture<Result> inBackground(Supplier<Result> command) {
        return CompletableFuture.supplyAsync(
                command, task -> Thread.ofPlatform().daemon().start(task));
    }

    static String numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(number -> number + "\n").collect(Collectors.joining());
    }
}
