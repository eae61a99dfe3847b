package io.rdmo.it.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs shell lines as a user would, in a scratch directory and the C locale, and ends what they leave running. */
final class Shell implements AutoCloseable {
    static final Path CHECKOUT = Path.of(System.getProperty("rdmo.checkout"));
    static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Path scratch;
    private final List<Process> started = new ArrayList<>();

    Shell(Path scratch) {
        this.scratch = scratch;
    }

    /** Starts a line in which {@code rdmo} is the checkout's launcher. Its directory is {@code state}. */
    Job start(String line) throws IOException {
        // As a file, since this JVM's own locale may be unable to pass the line as an argument.
        Path script = Files.writeString(Files.createTempFile(scratch, "job", ".sh"), line);
        Path out = Path.of(script + ".out");
        Path err = Path.of(script + ".err");
        // A build that runs in the background ignores SIGINT, and its children would too.
        ProcessBuilder builder = new ProcessBuilder("env", "--default-signal=INT", "sh", script.toString())
                .directory(scratch.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile());
        builder.environment().keySet().removeIf(name -> name.matches("LC_.*|RDMO_.*|.*JAVA_(TOOL_)?OPTIONS"));
        builder.environment().put("LANG", "C");
        builder.environment().put("RDMO_DIR", scratch.resolve("state").toString());
        builder.environment().merge("PATH", CHECKOUT.toString(), (path, checkout) -> checkout + ":" + path);
        Process process = builder.start();
        started.add(process);
        process.getOutputStream().close();
        return new Job(process, out, err);
    }

    /** Runs a line that must succeed without a word on standard error, and returns its output. */
    String quietly(String line) throws IOException, InterruptedException {
        Job job = start(line).expect(0);
        assertThat(job.err()).isEmpty();
        return job.out();
    }

    Job startWorker() throws IOException {
        return start("exec rdmo worker").awaitLog("ready");
    }

    void signal(String signal, Job job) throws IOException, InterruptedException {
        quietly("kill -" + signal + " " + job.process().pid());
    }

    @Override
    public void close() {
        for (Process process : started) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly().onExit().join();
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
    }

    record Job(Process process, Path outFile, Path errFile) {
        Job expect(int status) throws IOException, InterruptedException {
            assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .as("it ended")
                    .isTrue();
            assertThat(process.exitValue()).as("the status, with %s", err()).isEqualTo(status);
            return this;
        }

        Job awaitLog(String text) throws IOException {
            await().atMost(PATIENCE).until(() -> err().contains(text) || !process.isAlive());
            assertThat(err()).contains(text);
            return this;
        }

        String out() throws IOException {
            return new String(Files.readAllBytes(outFile), UTF_8);
        }

        String err() throws IOException {
            return new String(Files.readAllBytes(errFile), UTF_8);
        }
    }
}
