package io.rdmo.testing;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A child JVM with its output in files. Closing it is {@code kill -9}. */
public final class Jvm implements AutoCloseable {
    public static final Path OPTIONS = Path.of(System.getProperty("rdmo.checkout"), "bin", "jvm.options");
    public static final List<String> CLASS_PATH =
            List.of(System.getProperty("java.class.path").split(File.pathSeparator));

    private final Process process;
    private final Path output;
    private final Path errors;
    private final boolean isForked;

    private Jvm(Sandbox sandbox, List<String> command) throws IOException {
        isForked = command.contains("--fork");
        output = Files.createTempFile(sandbox.file(""), "out", ".txt");
        errors = Files.createTempFile(sandbox.file(""), "err", ".txt");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectOutput(output.toFile()).redirectError(errors.toFile());
        // The JVM announces each of these on standard error.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        process = builder.directory(sandbox.file("").toFile()).start();
    }

    /** Runs a main class, whose first argument is the sandbox's directory. */
    public static Jvm start(Sandbox sandbox, Class<?> main, String... arguments) throws IOException {
        return start(sandbox, List.of("@" + OPTIONS), CLASS_PATH, main, arguments);
    }

    public static Jvm start(
            Sandbox sandbox, List<String> flags, List<String> classPath, Class<?> main, String... arguments)
            throws IOException {
        return run(sandbox, command(flags, classPath, main, sandbox.directory().toString(), arguments));
    }

    /** Runs a main class, with flags that suit a JVM that will not live long. */
    public static Jvm brief(Sandbox sandbox, Class<?> main, String... arguments) throws IOException {
        return under(sandbox, List.of(), CLASS_PATH, main, arguments);
    }

    /** Runs a short-lived main class under a command that takes another command as its arguments. */
    public static Jvm brief(Sandbox sandbox, List<String> wrapper, Class<?> main, String... arguments)
            throws IOException {
        return under(sandbox, wrapper, CLASS_PATH, main, arguments);
    }

    /** Runs a main class under a command, such as {@code env} or {@code unshare}, that takes another as arguments. */
    public static Jvm under(
            Sandbox sandbox, List<String> wrapper, List<String> classPath, Class<?> main, String... arguments)
            throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(
                command(quickFlags(), classPath, main, sandbox.directory().toString(), arguments));
        return run(sandbox, command);
    }

    /** Spelled out, as another user may be unable to read their file. A short life never repays the second compiler. */
    public static List<String> quickFlags() throws IOException {
        List<String> flags = new ArrayList<>(Files.readAllLines(OPTIONS));
        flags.add("-XX:TieredStopAtLevel=1");
        return flags;
    }

    public static Jvm run(Sandbox sandbox, List<String> command) throws IOException {
        return sandbox.own(new Jvm(sandbox, command));
    }

    public static List<String> command(
            List<String> flags, List<String> classPath, Class<?> main, String first, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(flags);
        // The tests' own JVM verifies the same classes, and hundreds of children start.
        command.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"));
        command.addAll(
                List.of("-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", String.join(File.pathSeparator, classPath)));
        command.addAll(List.of(main.getName(), first));
        command.addAll(List.of(arguments));
        return command;
    }

    /** As this process sees it. */
    public long pid() {
        return isForked ? process.children().findAny().orElseThrow().pid() : process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public int exitStatus() {
        return process.exitValue();
    }

    public void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** Has a {@code Producer} send up to that total, and waits until it has. */
    public void send(long total) throws IOException {
        tell(total);
        await("sent " + total + ".");
    }

    /** Sends {@code kill -9} to a JVM that must have been well until then. */
    public void kill() throws IOException {
        assertThat(isAlive()).as("alive, having reported: %s", errors()).isTrue();
        close();
        assertThat(complaints()).isEmpty();
    }

    /** Finishes a JVM that must have been well. */
    public void finish() throws IOException, InterruptedException {
        finish(0);
        assertThat(complaints()).isEmpty();
    }

    /** Some versions of {@code unshare} complain that they cannot pass SIGKILL on. */
    public List<String> complaints() throws IOException {
        return errors().lines()
                .filter(line -> !line.contains(" INFO ") && !line.startsWith("unshare: sigprocmask"))
                .toList();
    }

    public void tell(long number) throws IOException {
        tell(Long.toString(number));
    }

    public void tell(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    /** Waits for a line of output that starts so, and returns the rest of it. */
    public String await(String start) throws IOException {
        eventually().until(() -> !process.isAlive() || !linesStarting(start).isEmpty());
        assertThat(linesStarting(start))
                .as("\"%s\" from a JVM that reported: %s", start, errors())
                .isNotEmpty();
        return linesStarting(start).getFirst().substring(start.length());
    }

    public List<String> linesStarting(String start) throws IOException {
        String text = output();
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .filter(line -> line.startsWith(start))
                .toList();
    }

    /** Ends its input, and waits for it to exit of its own accord with that status. */
    public void finish(int status) throws IOException, InterruptedException {
        process.getOutputStream().close();
        assertThat(process.waitFor(PATIENCE)).as("exited").isTrue();
        assertThat(process.exitValue())
                .as("the status of a JVM that reported: %s", errors())
                .isEqualTo(status);
    }

    public String output() throws IOException {
        return Files.readString(output);
    }

    public String errors() throws IOException {
        return Files.readString(errors);
    }

    @Override
    public void close() {
        // The wrapper ends once it has reaped the JVM, whose locks are free by then.
        if (!isForked
                || !process.children()
                        .findAny()
                        .map(ProcessHandle::destroyForcibly)
                        .orElse(false)) {
            process.destroyForcibly();
        }
        process.onExit().join();
    }
}
