package io.rdmo.it.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Endpoint;
import io.rdmo.FabricOptions;
import io.rdmo.Rdmo;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What rdmo asks of its user's JVM, and what it leaves there. */
class JvmTest {
    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    /** Tries both ways in, and prints what each says. */
    static final class Unprepared {
        public static void main(String[] arguments) {
            try (Rdmo _ = Rdmo.open(Path.of(arguments[0]))) {
                IO.println("opened");
            } catch (UnavailableException e) {
                IO.println(e.getMessage());
            }
            try (Worker _ = Worker.start(Path.of(arguments[0]))) {
                IO.println("started");
            } catch (IOException e) {
                IO.println(e.getMessage());
            }
        }
    }

    static final class Foreign {
        public static void main(String[] arguments) {
            Unprepared.main(arguments);
            try (Rdmo _ = Rdmo.connect("127.0.0.1:1", FabricOptions.defaults())) {
                IO.println("connected");
            } catch (UnavailableException e) {
                IO.println(e.getMessage());
            }
        }
    }

    /** Writes across a queue file's end and reopens, and prints only the names of threads that this started. */
    static final class Quiet {
        public static void main(String[] arguments) {
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            try (Rdmo rdmo = Rdmo.open(Path.of(arguments[0]))) {
                Target target = rdmo.target("collector");
                for (int writer = 0; writer < 3; writer++) {
                    try (Endpoint out = target.endpoint("sensor")) {
                        for (int i = 0; i < 3; i++) {
                            out.append(Records.tail(target), new byte[8 << 20]);
                        }
                        out.flush(Duration.ofMinutes(1));
                        Thread.getAllStackTraces().keySet().stream()
                                .filter(thread -> !before.contains(thread))
                                .forEach(IO::println);
                    }
                }
            }
        }
    }

    @ParameterizedTest(name = "with {0} of the flags")
    @ValueSource(ints = {0, 1})
    void aJvmThatLacksFlagsGetsOneMessageThatListsThemAll(int given) throws Exception {
        List<String> flags = Files.readAllLines(Jvm.OPTIONS);

        Jvm jvm = Jvm.start(sandbox, flags.subList(0, given), Jvm.CLASS_PATH, Unprepared.class);
        jvm.finish(0);

        String message = "rdmo needs the JVM started with these flags: " + String.join(" ", flags);
        assertThat(jvm.output().lines()).containsExactly(message, message);
        assertThat(jvm.errors()).isEmpty();
        assertThat(sandbox.directory()).doesNotExist();
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"Mac OS X,aarch64", "Windows 11,amd64", "Linux,riscv64"})
    void onAnotherKindOfMachineEveryWayInSaysSoInOneLine(String system, String processor) throws Exception {
        List<String> flags = List.of("@" + Jvm.OPTIONS, "-Dos.name=" + system, "-Dos.arch=" + processor);

        Jvm jvm = Jvm.start(sandbox, flags, Jvm.CLASS_PATH, Foreign.class);
        jvm.finish(0);

        String message = "rdmo runs on Linux on amd64 or aarch64, and this is " + system + " on " + processor;
        assertThat(jvm.output().lines()).containsExactly(message, message, message);
        assertThat(jvm.errors()).isEmpty();
        assertThat(sandbox.directory()).doesNotExist();
    }

    @Tag("slow")
    @Test
    void aClientWithNoLoggingBackEndPrintsNothingAndStartsNoThread() throws Exception {
        List<String> classPath = Jvm.CLASS_PATH.stream()
                .filter(entry -> !entry.contains("slf4j-simple"))
                .toList();
        assertThat(classPath).hasSize(Jvm.CLASS_PATH.size() - 1);
        sandbox.startWorker();

        Jvm jvm = Jvm.start(sandbox, List.of("@" + Jvm.OPTIONS), classPath, Quiet.class);
        jvm.finish(0);

        assertThat(jvm.output() + jvm.errors()).isEmpty();
        assertThat(Records.tail(sandbox.open().target("collector")).value()).isEqualTo(72 << 20);
    }

    @Test
    void chroniclesAnalyticsAreNotOnTheClassPath() {
        assertThat(Jvm.CLASS_PATH)
                .anyMatch(entry -> entry.contains("chronicle-queue"))
                .noneMatch(entry -> entry.contains("chronicle-analytics"));
        assertThrows(ClassNotFoundException.class, () -> Class.forName("net.openhft.chronicle.analytics.Analytics"));
    }

    @Test
    void nothingThatUnpacksANativeLibraryIsOnTheClassPath() {
        assertThat(Jvm.CLASS_PATH).noneMatch(entry -> entry.matches(".*/(jna|jnr|jffi|affinity)-[^/]*\\.jar"));
    }

    @Tag("slow")
    @Test
    void aSteadyStreamAllocatesNothingInTheClientOrTheEngine() throws Exception {
        Jvm jvm = Jvm.start(sandbox, Allocations.class);
        jvm.finish(0);

        System.out.print(jvm.output());
        assertThat(jvm.output().lines())
                .hasSize(Allocations.KINDS)
                .allSatisfy(line -> assertThat(Double.parseDouble(line.substring(0, line.indexOf(' '))))
                        .as(line)
                        .isLessThan(Allocations.NEGLIGIBLE));
    }
}
