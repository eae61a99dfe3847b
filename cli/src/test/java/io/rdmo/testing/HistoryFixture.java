package io.rdmo.testing;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.cli.Commands;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A target with a log, a table and a ring, and no worker yet. */
public abstract class HistoryFixture {
    protected static final int MIB = 1 << 20;

    @RegisterExtension
    protected final WorkerSandbox sandbox = new WorkerSandbox();

    protected Target target;
    protected Region words;
    protected Region log;
    protected Region table;
    protected Region ring;
    protected Pointer tail;

    @BeforeEach
    protected final void makeRegions() {
        target = sandbox.open().target("default");
        words = target.create("words", 64);
        log = target.create("log", 4 * MIB);
        table = target.create("table", 4096);
        ring = target.createRing("ring", 1024);
        tail = words.pointer(0, log);
    }

    protected static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    /** Has that endpoint make the calls, and then a flush, which a worker must answer. */
    protected void as(String endpoint, Consumer<Endpoint> calls) {
        try (Endpoint out = target.endpoint(endpoint)) {
            calls.accept(out);
            out.flush(PATIENCE);
        }
    }

    protected void put(String endpoint, long offset, String text) {
        as(endpoint, out -> out.scatter(new Scatter().put(table, offset, bytes(text))));
    }

    /** Writes through this process's own mapping. */
    protected static void poke(Region region, long offset, String text) {
        region.bytes().asSlice(offset).copyFrom(MemorySegment.ofArray(bytes(text)));
    }

    /** Enqueues 8 MiB that land in the log's first 64 KiB, and waits until the journal's first file has expired. */
    protected void ageOutTheStart() {
        as(
                "filler",
                out -> IntStream.range(0, 128).forEach(_ -> {
                    out.scatter(new Scatter().put(log, 0, new byte[64 << 10]));
                    out.flush(PATIENCE);
                }));
        eventually().until(() -> !Files.exists(journalFile(1)));
    }

    protected Path journalFile(int number) {
        return sandbox.directory().resolve("targets/default/journal/%09d".formatted(number));
    }

    /** Runs a line of words, which must end with that status. */
    protected Commands.Result rdmo(int status, String line) {
        Commands.Result result = Commands.run(sandbox.directory(), line.split(" "));
        assertThat(result.status())
                .as("the status, with %s%s", result.out(), result.err())
                .isEqualTo(status);
        assertThat(result.out() + result.err()).doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\\n]]");
        return result;
    }

    protected String done(String line) {
        return rdmo(0, line).out();
    }

    /** Those top-level fields of each JSON line, joined by spaces, with - for one that is missing. */
    protected static List<String> fields(String lines, String... names) {
        return lines.lines()
                .map(line -> {
                    Map<String, String> values = parse(line);
                    return Stream.of(names)
                            .map(name -> values.getOrDefault(name, "-"))
                            .collect(Collectors.joining(" "));
                })
                .toList();
    }

    private static Map<String, String> parse(String line) {
        Map<String, String> values = new HashMap<>();
        try (JsonParser json = new JsonFactory().createParser(line)) {
            assertThat(json.nextToken()).isEqualTo(JsonToken.START_OBJECT);
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                json.nextToken();
                assertThat(values.put(name, json.getText()))
                        .as("an earlier %s", name)
                        .isNull();
                json.skipChildren();
            }
            assertThat(json.nextToken()).isNull();
        } catch (IOException e) {
            throw new AssertionError(line, e);
        }
        return values;
    }
}
