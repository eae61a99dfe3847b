package io.rdmo.it.readers;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A reader's process, which takes commands and answers in lines. Closing it is {@code kill -9}. */
final class Driver implements AutoCloseable {
    private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();
    private final Process process;

    Driver(List<String> command) throws IOException {
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        Thread.ofPlatform().name("answers").start(this::listen);
    }

    private void listen() {
        try (var answers = process.inputReader(UTF_8)) {
            for (String line = answers.readLine(); line != null; line = answers.readLine()) {
                lines.add(line);
            }
            lines.add("exit " + process.onExit().join().exitValue());
        } catch (IOException killed) {
            lines.add(killed.toString());
        }
    }

    long pid() {
        return process.pid();
    }

    void tell(Object... fields) throws IOException {
        String line = Stream.of(fields).map(String::valueOf).collect(joining("\t", "", "\n"));
        process.getOutputStream().write(line.getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    String answer() throws InterruptedException {
        String line = lines.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(line).as("an answer").isNotNull();
        return line;
    }

    String ask(Object... fields) throws IOException, InterruptedException {
        tell(fields);
        return answer();
    }

    void endInput() throws IOException {
        process.getOutputStream().close();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
