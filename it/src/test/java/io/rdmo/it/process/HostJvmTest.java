package io.rdmo.it.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** rdmo as a guest in an application's JVM. Each case needs a JVM in which Chronicle has not been loaded. */
@Tag("slow")
class HostJvmTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    /** Does everything for the first time while the JVM shuts down. */
    public static final class InAHook {
        public static void main(String[] arguments) {
            Path directory = Path.of(arguments[0]);
            Runtime.getRuntime()
                    .addShutdownHook(new Thread(() -> addAndPrint(directory, arguments[1].equals("remote"))));
        }

        private static void addAndPrint(Path directory, boolean isRemote) {
            Worker.Builder builder = Worker.builder().http("127.0.0.1:0");
            try (Worker worker = (isRemote ? builder.listen("127.0.0.1:0", FabricOptions.defaults()) : builder)
                            .start(directory);
                    Rdmo rdmo = isRemote
                            ? Rdmo.connect(worker.address().orElseThrow(), FabricOptions.defaults())
                            : Rdmo.open(directory)) {
                Target target = rdmo.target("t");
                Region counts = target.create("counts", 8);
                try (Endpoint out = target.endpoint("last")) {
                    out.add(counts, 0, 42);
                    out.flush(Duration.ofSeconds(60));
                }
                System.out.println("count " + counts.counter(0));
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "remote"})
    void aWorkerAndAnEndpointOpenInAShutdownHook(String kind) throws Exception {
        Jvm application = Jvm.brief(sandbox, InAHook.class, kind);

        application.finish();

        assertThat(application.output()).isEqualTo("count 42\n");
    }

    /** Loads {@link Changes} as an application server would, in a class loader of its own. */
    public static final class Server {
        public static void main(String[] arguments) throws Exception {
            List<URL> jars = new ArrayList<>();
            for (String entry : arguments[1].split(File.pathSeparator, -1)) {
                jars.add(Path.of(entry).toUri().toURL());
            }
            ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
            Object changes = loader.loadClass("io.rdmo.it.process.HostJvmTest$Changes")
                    .getConstructor(Path.class)
                    .newInstance(Path.of(arguments[0]));
            System.out.println(((Callable<?>) changes).call());
        }
    }

    /** Names the system properties that an endpoint changes, and the threads that it starts. */
    public record Changes(Path directory) implements Callable<Set<String>> {
        @Override
        public Set<String> call() {
            // The JDK sets user.timezone when it is first asked.
            Object _ = ZoneId.systemDefault();
            Map<Object, Object> before = new HashMap<>(System.getProperties());
            Set<Thread> threads = Thread.getAllStackTraces().keySet();
            Set<String> changes = new TreeSet<>();
            try (Rdmo rdmo = Rdmo.open(directory);
                    Endpoint out = rdmo.target("t").endpoint("e")) {
                out.add(rdmo.target("t").create("counts", 8), 0, 1);
                System.getProperties().entrySet().stream()
                        .filter(property -> !property.getValue().equals(before.get(property.getKey())))
                        .forEach(property -> changes.add(property.getKey().toString()));
                Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> !threads.contains(thread)
                                && Thread.currentThread().getThreadGroup().equals(thread.getThreadGroup()))
                        .forEach(thread -> changes.add(thread.getName()));
            }
            return changes;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {".", "below"})
    void anEndpointChangesOnlyChroniclesOwnSettingsWhateverFileLiesAbout(String workingDirectory) throws Exception {
        Files.writeString(sandbox.file("system.properties"), "https.proxyHost=elsewhere\n");
        Files.createDirectory(sandbox.file("below"));
        String testClasses = Path.of(Server.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString();

        Jvm application = Jvm.under(
                sandbox,
                List.of("env", "--chdir=" + workingDirectory),
                List.of(testClasses),
                Server.class,
                String.join(File.pathSeparator, Jvm.CLASS_PATH));
        application.finish(0);

        assertThat(application.output())
                .isEqualTo("[background.releaser, chronicle.analytics.disable, chronicle.announcer.disable,"
                        + " chronicle.disk.monitor.disable]\n");
    }
}
