package io.rdmo.it.clients;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Region;
import io.rdmo.RingReader;
import io.rdmo.Target;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.Needs;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each example fails while its ring is missing, then writes, and then resumes under another worker. */
@Tag("slow")
class ClientExamplesTest {
    private static final Path EXAMPLES = Path.of(System.getProperty("rdmo.checkout"), "clients", "examples");
    private static final String DEBIANS_MODULES = "/usr/share/nodejs";

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @Test
    void c() throws Exception {
        Needs.require(Files.exists(Path.of("/usr/include/hiredis/hiredis.h")), "libhiredis-dev");
        Jvm.run(sandbox, List.of("gcc", source("producer.c"), "-lhiredis", "-o", "producer"))
                .finish();

        check("sensor-c", unixSocket(), sandbox.file("producer").toString());
    }

    @Test
    void node() throws Exception {
        Needs.require(Files.exists(Path.of(DEBIANS_MODULES, "redis")), "node-redis");

        check("sensor-node", unixSocket(), "env", "NODE_PATH=" + DEBIANS_MODULES, "node", source("producer.js"));
    }

    @Test
    void redisCli() throws Exception {
        Needs.requireWrapper(List.of("sh", "-c", "hash redis-cli"), "redis-cli");

        check("sensor-shell", unixSocket(), source("producer.sh"));
    }

    /** It gets none of rdmo's jars, and none of rdmo's flags. */
    @Test
    void java17() throws Exception {
        String jedis = Jvm.CLASS_PATH.stream()
                .filter(jar -> jar.matches(".*/(jedis|redis-authx-core|commons-pool2|gson|json|slf4j-api)-\\d[^/]*"))
                .collect(Collectors.joining(File.pathSeparator));
        String[] options = {
            "--release",
            "17",
            "-Xlint:all,-classfile",
            "-Werror",
            "-cp",
            jedis,
            "-d",
            sandbox.file("").toString(),
            source("Producer.java")
        };
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options))
                .as("javac, which said %s", sandbox.logged(""))
                .isZero();
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();

        check("sensor-java", "127.0.0.1:0", java, "-cp", "." + File.pathSeparator + jedis, "Producer");
    }

    private static String source(String name) {
        return EXAMPLES.resolve(name).toString();
    }

    private String unixSocket() {
        return "unix:" + sandbox.file("resp");
    }

    private void check(String endpoint, String address, String... command) throws Exception {
        Target target = sandbox.open().target("default");
        Region ring;
        try (Worker worker = Worker.builder().resp(address).start(sandbox.directory())) {
            Jvm tooEarly = start(command, worker, 3);
            tooEarly.finish(1);
            assertThat(tooEarly.errors()).contains("REJECTED UNKNOWN_REGION");

            ring = target.createRing("events", 4096);
            produce(start(command, worker, 3), 0);
        }
        try (Worker worker = Worker.builder().resp(address).start(sandbox.directory());
                RingReader reader = ring.reader()) {
            produce(start(command, worker, 5), 3);

            for (int number = 1; number <= 5; number++) {
                assertThat(reader.next(PATIENCE)).isTrue();
                assertThat(reader.endpoint()).isEqualTo(endpoint);
                assertThat(new String(reader.payload().toArray(ValueLayout.JAVA_BYTE), UTF_8))
                        .isEqualTo("reading " + number);
            }
            assertThat(reader.next()).isFalse();
        }
    }

    private Jvm start(String[] command, Worker worker, int count) throws IOException {
        String address = worker.respAddress().orElseThrow();
        String argument = address.startsWith("unix:") ? address.substring("unix:".length()) : "redis://" + address;
        return Jvm.run(
                sandbox,
                Stream.concat(Stream.of(command), Stream.of(argument, Integer.toString(count)))
                        .toList());
    }

    private static void produce(Jvm producer, int last) throws IOException, InterruptedException {
        producer.finish(0);
        assertThat(producer.output()).isEqualTo("resuming after " + last + "\n");
    }
}
