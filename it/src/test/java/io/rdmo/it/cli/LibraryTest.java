package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The jars, as a Maven project of a user's gets them. */
@Timeout(value = 15, unit = TimeUnit.MINUTES)
@Tag("build")
class LibraryTest extends ShellTest {
    /** Maven writes only here, and reads the user's own repository for what is missing. */
    private static final Path REPOSITORY = Shell.CHECKOUT.resolve("it/target/library-repository");

    private static final String MAVEN_FLAGS = " -B -q '-Dmaven.repo.local=" + REPOSITORY + "' '-Dmaven.repo.local.tail="
            + System.getProperty("localRepository") + "' -Dmaven.repo.local.tail.ignoreAvailability";

    private static final List<String> CLIENT_JARS = List.of(
            "rdmo-client-api",
            "rdmo-store",
            "rdmo-fabric",
            "rdmo-ops",
            "rdmo-mem-cache",
            "chronicle-queue",
            "chronicle-wire",
            "chronicle-bytes",
            "chronicle-core",
            "chronicle-threads",
            "posix",
            "slf4j-api",
            "jspecify");

    /** From a copy of the sources, since the other tests are using the checkout's build. */
    @BeforeAll
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    static void installAsTheReadmeSays(@TempDir Path copy) throws IOException, InterruptedException {
        if (Files.exists(REPOSITORY.resolve("io/rdmo"))) {
            Disk.deleteTree(REPOSITORY.resolve("io/rdmo"));
        }
        try (Shell installer = new Shell(copy)) {
            installer.quietly(
                    "(cd '" + Shell.CHECKOUT + "' && tar -c .mvn mvnw bin pom.xml */pom.xml */src/main) | tar -x");
            maven(installer, Page.README.span("./mvnw install"));
        }
    }

    @Test
    void aProjectOnTheClientAloneRunsTheReadmesProgramInSilenceWithFewJars() throws Exception {
        List<String> jars = build(Page.README.span("io.rdmo:rdmo-client-api"), Page.README.block("java", "import"));
        shell.startWorker();

        Shell.Job job = run();

        assertThat(job.out()).isEqualTo("hello, remote memory\n");
        assertThat(job.err()).isEmpty();
        assertThat(jars).containsExactlyInAnyOrderElementsOf(CLIENT_JARS);
    }

    @Test
    void aProjectThatEmbedsTheWorkerGetsNeitherALoggingBackEndNorTheCommandLinesJars() throws Exception {
        List<String> jars = build(Page.DEPLOYMENT.span("io.rdmo:rdmo-worker"), Page.DEPLOYMENT.block("java", "import"));

        Shell.Job job = run();

        assertThat(job.out()).isEqualTo("42\n");
        assertThat(job.err()).contains("No SLF4J providers");
        assertThat(jars)
                .filteredOn(jar -> !CLIENT_JARS.contains(jar))
                .containsExactlyInAnyOrder(
                        "rdmo-worker",
                        "rdmo-resp",
                        "netty-buffer",
                        "netty-codec-base",
                        "netty-common",
                        "netty-handler",
                        "netty-resolver",
                        "netty-transport",
                        "netty-transport-native-unix-common",
                        "bcpkix-jdk18on",
                        "bcprov-jdk18on",
                        "bcutil-jdk18on",
                        "prometheus-metrics-exposition-textformats",
                        "prometheus-metrics-model",
                        "prometheus-metrics-config");
    }

    @Test
    void everyJarHasItsSourcesAndThePublicApiAloneHasJavadoc() throws IOException {
        assertThat(entries("client-api", "sources")).contains("io/rdmo/Endpoint.java");
        assertThat(entries("worker", "sources")).contains("io/rdmo/worker/Worker.java");
        for (String module : List.of("store", "fabric", "ops", "mem-cache")) {
            assertThat(entries(module, "sources")).anyMatch(entry -> entry.endsWith(".java"));
        }
        assertThat(entries("client-api", "javadoc"))
                .contains("io/rdmo/Endpoint.html", "io/rdmo/Status.html")
                .noneMatch(entry -> entry.contains("internal"));
        assertThat(entries("worker", "javadoc"))
                .contains("io/rdmo/worker/Worker.html")
                .noneMatch(entry -> entry.contains("internal"));
    }

    /** Compiles a program in a project with that one dependency, and returns the names of the jars that it gets. */
    private List<String> build(String coordinates, String program) throws IOException, InterruptedException {
        Files.writeString(scratch.resolve("pom.xml"), """
                <project xmlns="http://maven.apache.org/POM/4.0.0">
                  <modelVersion>4.0.0</modelVersion>
                  <groupId>example</groupId>
                  <artifactId>hello</artifactId>
                  <version>1</version>
                  <properties>
                    <maven.compiler.release>25</maven.compiler.release>
                    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
                  </properties>
                  <dependencies>
                    <dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>
                  </dependencies>
                </project>
                """.formatted((Object[]) coordinates.split(":")));
        Files.createDirectories(scratch.resolve("src/main/java"));
        Files.writeString(scratch.resolve("src/main/java/Hello.java"), program);
        maven(shell, "'" + Shell.CHECKOUT + "/mvnw' compile dependency:build-classpath -Dmdep.outputFile=jars");
        return Stream.of(Files.readString(scratch.resolve("jars")).split(":"))
                .map(jar -> Path.of(jar).getParent().getParent().getFileName().toString())
                .toList();
    }

    private Shell.Job run() throws IOException, InterruptedException {
        return shell.start("'%s/bin/java' '@%s/bin/jvm.options' -cp \"target/classes:$(cat jars)\" Hello \"$RDMO_DIR\""
                        .formatted(System.getProperty("java.home"), Shell.CHECKOUT))
                .expect(0);
    }

    /** It may have plugins to download, which takes longer than a shell's patience. */
    private static void maven(Shell shell, String command) throws IOException, InterruptedException {
        Shell.Job job = shell.start(command + MAVEN_FLAGS + " >&2");
        job.process().waitFor();
        job.expect(0);
    }

    private static List<String> entries(String module, String classifier) throws IOException {
        String artifact = "rdmo-" + module;
        String version = Page.README.span("io.rdmo:rdmo-client-api").replaceAll(".*:", "");
        Path jar = REPOSITORY.resolve(
                Path.of("io/rdmo", artifact, version, artifact + "-" + version + "-" + classifier + ".jar"));
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream().map(ZipEntry::getName).toList();
        }
    }
}
