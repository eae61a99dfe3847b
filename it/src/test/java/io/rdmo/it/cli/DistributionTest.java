package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The archive, unpacked outside the checkout. */
@Tag("build")
class DistributionTest extends ShellTest {
    /** With this the JVM refuses to start unless it can use the cache that it is given. */
    private static final String ONLY_CACHED = "RDMO_JAVA_OPTS='-XX:AOTMode=on -Xlog:class+load' ";

    private static final String FROM_THE_CACHE = "io.rdmo.internal.cli.Main source: shared objects file";
    private static final String NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups";

    private String name;

    @BeforeEach
    void unpack() throws IOException, InterruptedException {
        String archive = shell.quietly("'" + Shell.CHECKOUT + "/bin/dist' 'out put'");
        assertThat(archive).matches("out put/rdmo-\\d+\\.\\d+\\.\\d+(-SNAPSHOT)?\\.tar\\.gz\n");
        name = archive.strip().replaceAll(".*/|\\.tar\\.gz", "");
        shell.quietly("tar -xzf '" + archive.strip() + "' && mv " + name + " app");
    }

    @Test
    void itRunsTheDemoAndKeepsItsCacheWhenMovedButNotWhenAJarChanges() throws Exception {
        assertThat(scratch.resolve("app").toFile().list())
                .containsExactlyInAnyOrder(
                        "CHANGELOG.md", "LICENSE", "README.md", "bin", "clients", "deploy", "docs", "lib");

        String out = shell.quietly("mv app 'ö p' && ln -s 'ö p/bin/rdmo' link && TMPDIR=. ./link demo && mv 'ö p' app");

        assertThat(out).contains("2,000,000 records", "exactly once");
        List<Path> made = caches("app/cache");
        assertThat(made).hasSize(1);
        assertThat(shell.quietly(ONLY_CACHED + "app/bin/rdmo --version"))
                .contains(FROM_THE_CACHE, name.replaceFirst("-", " ") + "\nJava 2")
                .doesNotContain(Shell.CHECKOUT + "/");
        assertThat(caches("app/cache")).isEqualTo(made);

        shell.quietly("for old in 1 2 3; do touch -d \"$old days ago\" app/cache/rdmo-$old.aot; done");
        assertThat(shell.quietly("touch -d 2001-01-01 app/lib/rdmo-ops-*; " + ONLY_CACHED + "app/bin/rdmo --version"))
                .contains(FROM_THE_CACHE);
        assertThat(caches("app/cache")).hasSize(3).containsAll(made).contains(scratch.resolve("app/cache/rdmo-1.aot"));
    }

    @Test
    void aUserWhoCannotWriteToItGetsACacheAtHomeOrElseGoesWithout() throws Exception {
        Needs.requireWrapper(List.of(NOBODY.split(" ")), "root, and setpriv");
        Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxr-xr-x"));
        shell.quietly("install -d -o 65534 home && install -d -m 777 others");
        String user = NOBODY + " env -u XDG_CACHE_HOME ";

        assertThat(shell.quietly(user + "HOME=$PWD/others app/bin/rdmo --version"))
                .startsWith("rdmo ");
        assertThat(scratch.resolve("others")).isEmptyDirectory();

        assertThat(shell.quietly(user + "HOME=$PWD/home " + ONLY_CACHED + "app/bin/rdmo --version"))
                .contains(FROM_THE_CACHE);
        assertThat(caches("home/.cache/rdmo")).hasSize(1);
        assertThat(scratch.resolve("app/cache")).doesNotExist();
    }

    @Test
    void noJarOfItHoldsNativeCode() throws IOException {
        try (var jars = Files.list(scratch.resolve("app/lib"))) {
            assertThat(jars).isNotEmpty().allSatisfy(jar -> {
                try (ZipFile zip = new ZipFile(jar.toFile())) {
                    assertThat(zip.stream().map(ZipEntry::getName))
                            .noneMatch(entry -> entry.matches(".*\\.(so|dll|dylib|jnilib)"));
                }
            });
        }
    }

    @Test
    void theCacheCanBeTurnedOff() throws Exception {
        assertThat(shell.quietly("RDMO_CACHE=off RDMO_JAVA_OPTS=-Xlog:class+load app/bin/rdmo --version"))
                .contains("io.rdmo.internal.cli.Main source: file:");
        assertThat(scratch.resolve("app/cache")).doesNotExist();
        assertThat(scratch.resolve("off")).doesNotExist();
    }

    @Test
    void aCacheThatCannotBeMadeLeavesItsLogAndIsTriedAgainOnlyAfterAnHour() throws Exception {
        // A runtime with no compiler, whose every recording fails.
        Path real = Path.of(System.getProperty("java.home"));
        Files.createDirectories(scratch.resolve("jre/bin"));
        Files.copy(real.resolve("release"), scratch.resolve("jre/release"));
        Path java = Files.writeString(scratch.resolve("jre/bin/java"), """
                #!/bin/sh
                case $* in *AOTMode=record*) echo no room | tee -a '%s/tries'; exit 1 ;; esac
                exec '%s/bin/java' "$@"
                """.formatted(scratch, real));
        Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
        String call = "JAVA_HOME=$PWD/jre RDMO_CACHE=$PWD/chosen app/bin/rdmo --version";

        assertThat(shell.quietly(call + " && " + call)).hasLineCount(4);
        assertThat(shell.quietly("cat chosen/*")).isEqualTo("no room\n");
        assertThat(scratch.resolve("tries")).hasContent("no room");

        shell.quietly("touch -d '61 minutes ago' chosen/* && " + call);
        assertThat(scratch.resolve("tries")).hasContent("no room\nno room");
    }

    @Test
    void aPathWithAColonIsRefusedInOneLine() throws Exception {
        assertThat(shell.start("mv app a:b && a:b/bin/rdmo status").expect(3).err())
                .hasLineCount(1)
                .contains("colon");
    }

    private List<Path> caches(String directory) throws IOException {
        try (var files = Files.list(scratch.resolve(directory))) {
            List<Path> all = files.sorted().toList();
            assertThat(all).allMatch(file -> file.toString().endsWith(".aot"));
            return all;
        }
    }
}
