package io.rdmo.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A fresh directory for each test. Afterwards the sandbox closes what it owns, and fails the test if a process, a thread, a
 * descriptor or a mapping is left, or if a warning or an error was logged that the test did not expect.
 * {@code ClientSandbox} adds a client, and {@code WorkerSandbox} adds a worker.
 */
public class Sandbox implements BeforeEachCallback, AfterEachCallback {
    /** For an emulated machine, on which waits are that many times longer. */
    private static final int SLOWNESS = Integer.getInteger("rdmo.test.slowness", 1);

    /** For what must happen. A test that passes never waits this long. */
    public static final Duration PATIENCE = Duration.ofMinutes(SLOWNESS);

    private static final Pattern JVM_THREADS =
            Pattern.compile("(process reaper|ForkJoinPool|VirtualThread-|MasterPoller|junit-|Attach Listener).*");

    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final List<String> expectedErrors = new ArrayList<>();
    private Pattern othersThreads = JVM_THREADS;
    private PrintStream standardError;
    private Set<Thread> threadsBefore;
    private Path root;

    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(PATIENCE)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2L * SLOWNESS));
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        root = Files.createTempDirectory("rdmo-test-").toRealPath();
        threadsBefore = Thread.getAllStackTraces().keySet();
        standardError = System.err;
        System.setErr(new PrintStream(log, true, UTF_8));
    }

    /** A path for the test's own use. */
    public Path file(String name) {
        return root.resolve(name);
    }

    public Path directory() {
        return file("rdmo");
    }

    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** The directory as the worker sees it. */
    public Directory store() throws IOException {
        return own(Directory.open(directory()));
    }

    /** Lets a library that the test uses keep threads with such names. */
    public void allowThreads(String names) {
        othersThreads = Pattern.compile(othersThreads.pattern() + "|" + names);
    }

    /** Allows errors and warnings that contain this text, and fails the test unless one is logged. */
    public void expectError(String text) {
        expectedErrors.add(text);
    }

    /** The lines so far that have this text. */
    public List<String> logged(String text) {
        return log.toString(UTF_8).lines().filter(line -> line.contains(text)).toList();
    }

    /** This process's mappings of the test's files. */
    public List<String> mappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains(root.toString()))
                .map(line -> line.substring(line.indexOf(root.toString())))
                .toList();
    }

    /** This process's descriptors of the test's files. */
    public List<Path> descriptors() throws IOException {
        List<Path> open = new ArrayList<>();
        for (Path descriptor : Disk.list(Path.of("/proc/self/fd"))) {
            try {
                open.add(Files.readSymbolicLink(descriptor));
            } catch (IOException closedSince) {
                // The listing's own descriptor is among them.
            }
        }
        return open.stream().filter(path -> path.startsWith(root)).toList();
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        Thread.interrupted();
        try {
            while (!owned.isEmpty()) {
                owned.pop().close();
            }
            requireNoLeak();
            requireExpectedLog();
        } finally {
            System.setErr(standardError);
            if (context.getExecutionException().isPresent()) {
                standardError.print(log.toString(UTF_8));
            }
            Disk.deleteTree(root);
        }
    }

    private void requireNoLeak() throws IOException {
        assertThat(ProcessHandle.current().descendants()).as("processes").isEmpty();
        assertThat(descriptors()).as("descriptors").isEmpty();
        // A client's view of a region is the collector's to unmap. Chosen files are named *.region for this.
        assertThat(mappings())
                .as("mappings")
                .filteredOn(file -> !file.contains("/regions/") && !file.contains(".region"))
                .isEmpty();
        eventually()
                .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                        .as("threads")
                        .filteredOn(thread -> !threadsBefore.contains(thread))
                        .allMatch(thread ->
                                othersThreads.matcher(thread.getName()).matches()));
    }

    private void requireExpectedLog() {
        List<String> complaints = log.toString(UTF_8)
                .lines()
                .filter(line -> line.contains("ERROR") || line.contains("WARN") || line.startsWith("Exception in"))
                .toList();
        assertThat(complaints)
                .as("logged")
                .allMatch(line -> expectedErrors.stream().anyMatch(line::contains));
        for (String expected : expectedErrors) {
            assertThat(complaints).as("logged").anyMatch(line -> line.contains(expected));
        }
    }
}
