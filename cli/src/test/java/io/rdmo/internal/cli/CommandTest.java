package io.rdmo.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.cli.base.Exit;
import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.worker.Worker;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Runs commands in this JVM, each test in a directory of its own. No command may ever print a stack trace. */
abstract class CommandTest {
    @TempDir
    Path scratch;

    private Worker worker;

    record Result(int status, String out, String err) {
        Result expect(int expected) {
            assertThat(status).as("the status, with %s", err).isEqualTo(expected);
            return this;
        }
    }

    Path directory() {
        return scratch.resolve("rdmo");
    }

    void startWorker() throws IOException {
        startWorker(Worker.builder());
    }

    Worker startWorker(Worker.Builder settings) throws IOException {
        worker = settings.start(directory());
        return worker;
    }

    @AfterEach
    void stopWorker() {
        if (worker != null) {
            worker.close();
            worker = null;
        }
    }

    /** Runs a command that must succeed, and returns its result. */
    String done(String... arguments) {
        return rdmo(arguments).expect(Exit.DONE).out();
    }

    Result rdmo(String... arguments) {
        return piped("", arguments);
    }

    Result piped(String input, String... arguments) {
        return run(new ByteArrayInputStream(input.getBytes(UTF_8)), false, environment(), arguments);
    }

    Map<String, String> environment() {
        return Map.of("RDMO_DIR", directory().toString());
    }

    static Result run(InputStream in, boolean isScreen, Map<String, String> environment, String... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status =
                Main.run(new Terminal(in, out, new PrintStream(err, true, UTF_8), isScreen, environment), arguments);
        assertThat(err.toString(UTF_8)).doesNotContain("Exception").doesNotContainPattern("[\\p{Cc}&&[^\\n]]");
        return new Result(status, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** Makes the regions that {@link #append} names. */
    void createLog(String size) {
        done("region", "create", "tails", "--size", "64");
        done("region", "create", "log", "--size", size);
    }

    /** The text that has been appended, if no append had a zero byte. */
    String log() {
        return done("read", "log").replace("\0", "");
    }

    static String append(String text) {
        return appendWith("\"text\":\"" + text + "\"");
    }

    static String appendWith(String fields) {
        return "{\"op\":\"append\",\"pointer\":{\"region\":\"tails\",\"offset\":0},\"region\":\"log\"," + fields
                + "}\n";
    }

    String file(String text) throws IOException {
        return file(text.getBytes(UTF_8));
    }

    String file(byte[] bytes) throws IOException {
        return Files.write(Files.createTempFile(scratch, "script", ".jsonl"), bytes)
                .toString();
    }
}
