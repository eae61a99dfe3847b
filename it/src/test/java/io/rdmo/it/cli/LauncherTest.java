package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LauncherTest extends ShellTest {
    @Tag("slow")
    @Test
    void itWorksThroughASymlinkWithPathsThatAreNotAsciiAndRelativeToTheCaller() throws Exception {
        shell.startWorker();

        String out = shell.quietly("""
                set -e
                trap 'cd .. && rm -r link "größe 1"' EXIT
                ln -s "$(command -v rdmo)" link
                mkdir 'größe 1' && cd 'größe 1'
                echo '{"op":"scatter","entries":[{"region":"r","offset":0,"text":"日本"}]}' >'é *.jsonl'
                ../link region create r --size 6 --file données
                ../link send 'é *.jsonl'
                cat données
                """);

        assertThat(out).contains("/größe 1/données\n").endsWith("all applied\n日本");
    }

    @Test
    void withNoJdk25OneLineSaysHowToGetIt() throws Exception {
        // The launcher asks sed for each JDK's version, so this one makes them all look old.
        script("old/sed", "echo 17");

        Shell.Job job = shell.start("PATH=$PWD/old:$PATH rdmo status").expect(3);

        assertThat(job.out()).isEmpty();
        assertThat(job.err()).hasLineCount(1).contains("JDK 25", "https://");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rdmo", "worker/target/launcher/bin/rdmo"})
    void onAnotherSystemOneLineSaysSo(String launcher) throws Exception {
        script("other/uname", "echo Darwin");

        Shell.Job job = shell.start("PATH=$PWD/other:$PATH '" + Shell.CHECKOUT.resolve(launcher) + "' status")
                .expect(3);

        assertThat(job.out()).isEmpty();
        assertThat(job.err()).isEqualTo("rdmo runs on Linux, and this is Darwin\n");
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "RDMO_JAVA_OPTS=, Using Serial",
        "RDMO_JAVA_OPTS=-XX:+UseParallelGC, Using Parallel",
        "JAVA_TOOL_OPTIONS=-XX:+UseG1GC, Using G1",
        "JDK_JAVA_OPTIONS=-Xshare:auto, Using Serial"
    })
    void theUsersChoiceOfCollectorOrClassSharingStands(String variable, String logged) throws Exception {
        Shell.Job job = shell.start(variable + " _JAVA_OPTIONS=-Xlog:gc rdmo --version");

        assertThat(job.expect(0).out()).contains(logged, "\nrdmo ");
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "status, true",
        "worker, false",
        "--dir d worker, false",
        "expose, false",
        "demo, false",
        "status --worker h:1, true"
    })
    void onlyClientsGetTheFlagsForAShortLife(String arguments, boolean isClient) throws Exception {
        String flags = shell.quietly("RDMO_JAVA_OPTS=-XX:+PrintVMOptions rdmo " + arguments + " --help 2>&1");

        assertThat(flags.contains("ArchiveRelocationMode=0")).as(flags).isEqualTo(isClient);
    }

    @ParameterizedTest
    @ValueSource(strings = {"OFF", "false", "0", "~/cache", "\"/var/cache/rdmo\"", "off\r"})
    void aCacheThatIsNeitherOffNorAWholePathIsRefusedAndMakesNothing(String value) throws Exception {
        Shell.Job job = shell.start("mkdir here && cd here && RDMO_CACHE='" + value + "' rdmo --version");

        assertThat(job.expect(2).err()).hasLineCount(1).contains("RDMO_CACHE must be off, or");
        assertThat(scratch.resolve("here")).isEmptyDirectory();
    }

    @Test
    void theInstalledLaunchersSourcePointsToTheCheckoutsOwn() throws Exception {
        Shell.Job job = shell.start("'" + Shell.CHECKOUT + "/bin/rdmo' status").expect(3);

        assertThat(job.err()).hasLineCount(1).contains("run ./rdmo");
    }

    @Test
    void itBuildsOnceForTwoCallersAndAgainWhenASourceChangesWithoutEatingTheirInput() throws Exception {
        copyLauncher();
        script("checkout/mvnw", """
                cat >/dev/null
                echo built | tee -a ../builds
                mkdir -p cli/target/maven-archiver
                echo version=1 >cli/target/maven-archiver/pom.properties
                touch cli/target/rdmo-cli-1.jar ../other.jar
                printf %s "$PWD/../other.jar" >cli/target/dependencies
                """);
        String call = "echo input | JAVA_HOME=$PWD/jdk checkout/rdmo";

        Shell.Job first = shell.start(call + " & " + call + "; wait").expect(0);
        assertThat(first.out()).isEqualTo("input\ninput\n");
        assertThat(first.err()).hasLineCount(1).contains("building");
        assertThat(shell.quietly(call)).isEqualTo("input\n");
        assertThat(scratch.resolve("builds")).hasContent("built");

        shell.start("touch checkout/worker/src/main/A.java; " + call).expect(0);
        assertThat(scratch.resolve("builds")).hasContent("built\nbuilt");
    }

    @Test
    void aFailedBuildIsShownAndRunsNothing() throws Exception {
        copyLauncher();
        script("checkout/mvnw", "echo 'A.java: broken'; exit 1");

        Shell.Job job =
                shell.start("echo input | JAVA_HOME=$PWD/jdk checkout/rdmo").expect(3);

        assertThat(job.out()).isEmpty();
        assertThat(job.err()).contains("A.java: broken", "the build failed");
    }

    /** The real scripts in an empty project, with a JDK whose {@code java} only copies its input. */
    private void copyLauncher() throws IOException {
        Path checkout = scratch.resolve("checkout");
        Files.createDirectories(checkout.resolve("bin"));
        Files.createDirectories(checkout.resolve("worker/src/main"));
        Files.createFile(checkout.resolve("pom.xml"));
        Files.createFile(checkout.resolve("worker/pom.xml"));
        for (String file :
                List.of("rdmo", "bin/build", "bin/rdmo", "bin/find-jdk", "bin/find-cache", "bin/jvm.options")) {
            Files.copy(Shell.CHECKOUT.resolve(file), checkout.resolve(file), StandardCopyOption.COPY_ATTRIBUTES);
        }
        script("jdk/bin/java", "cat");
        script("jdk/bin/javac", "");
        Files.writeString(scratch.resolve("jdk/release"), "JAVA_VERSION=\"25\"\n");
    }

    private void script(String name, String body) throws IOException {
        Path file = scratch.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, "#!/bin/sh\n" + body + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }
}
