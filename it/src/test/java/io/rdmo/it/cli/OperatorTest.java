package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.testing.Needs;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code worker --http}, {@code status --watch} and {@code doctor}, where only a real process will do. */
class OperatorTest extends ShellTest {
    /** Takes from root the rights that would pass over permissions and limits. */
    private static final String UNPRIVILEGED =
            "$([ \"$(id -u)\" != 0 ] || echo setpriv --bounding-set=-dac_override,-dac_read_search,-ipc_lock) ";

    @Tag("slow")
    @Test
    void theReadyLineSaysWhereTheWorkerAnswers() throws Exception {
        Shell.Job worker = shell.start("exec rdmo worker --http 127.0.0.1:0").awaitLog("answers HTTP on");
        String address = worker.err().replaceAll("(?s).*answers HTTP on (\\S+).*", "$1");

        await().atMost(Shell.PATIENCE).ignoreExceptions().untilAsserted(() -> {
            try (InputStream in =
                    URI.create("http://" + address + "/readyz").toURL().openStream()) {
                assertThat(new String(in.readAllBytes(), StandardCharsets.UTF_8))
                        .isEqualTo("ready\n");
            }
        });
        assertThat(shell.start("rdmo worker --dir other --http " + address)
                        .expect(3)
                        .err())
                .contains("cannot listen on " + address);
        assertThat(shell.start("rdmo worker --dir unmade --http 9464").expect(2).err())
                .contains("is not an address");
        assertThat(scratch.resolve("unmade")).doesNotExist();
        shell.signal("TERM", worker);
        worker.expect(0);
    }

    @Tag("slow")
    @Test
    void aWatchEndsQuietlyOnAClosedPipeAndOnCtrlC() throws Exception {
        shell.quietly("rdmo region create r --size 8");

        assertThat(shell.quietly("(rdmo status --watch --interval 50ms --json; echo $? >status) | head -3; cat status"))
                .hasLineCount(4)
                .endsWith("}\n0\n");

        Shell.Job watch = shell.start("exec rdmo status --watch");
        await().atMost(Shell.PATIENCE).until(() -> watch.out().contains("no endpoints"));
        shell.signal("INT", watch);
        assertThat(watch.expect(0).err()).isEmpty();
    }

    @Tag("slow")
    @Test
    void aWatchFitsTheTerminalThatItIsOn() throws Exception {
        Needs.require(shell.start("command -v script").process().waitFor() == 0, "script");
        shell.quietly("rdmo region create r --size 8");

        Shell.Job watch =
                shell.start("TERM=xterm exec script -qfc 'stty rows 4 cols 20; exec rdmo status --watch' /dev/null");

        await().atMost(Shell.PATIENCE).until(() -> watch.out().contains("... and 3 more lines\r\n\033[J"));
    }

    @Tag("slow")
    @Test
    void theDoctorFailsAnotherSystemAndATrimmedJdk() throws Exception {
        assertThat(shell.start("RDMO_JAVA_OPTS=-Dos.arch=riscv64 rdmo doctor")
                        .expect(1)
                        .out())
                .containsPattern("FAIL +jdk +rdmo runs on .* riscv64\n +fix: ");
        assertThat(shell.start("RDMO_JAVA_OPTS=--limit-modules=java.base rdmo doctor")
                        .expect(1)
                        .out())
                .contains("jlink --add-modules jdk.unsupported,java.management,jdk.httpserver");
        assertThat(shell.start("RDMO_JAVA_OPTS=--limit-modules=java.se,jdk.unsupported rdmo doctor")
                        .expect(0)
                        .out())
                .containsPattern("WARN +jdk +.* lacks jdk.httpserver\n");
    }

    @Tag("slow")
    @Test
    void theFlagsThatTheDoctorAsksForMendAJvmThatHasNone() throws Exception {
        String java = System.getProperty("java.home") + "/bin/java %s -cp '" + System.getProperty("java.class.path")
                + "' io.rdmo.internal.cli.Main doctor";

        String flags = shell.start(java.formatted(""))
                .expect(1)
                .out()
                .replaceAll("(?s).*FAIL +flags.*start java with (.*)\n", "$1");

        assertThat(shell.quietly(java.formatted(flags))).containsPattern("ok +flags");
        assertThat(shell.start(java.formatted(flags.replaceAll("--sun\\S+", "")))
                        .expect(0)
                        .out())
                .containsPattern("WARN +flags.*\n +fix: start java with --sun-misc-unsafe-memory-access=allow\n");
    }

    @Tag("slow")
    @Test
    void theDoctorFindsWhatThisUserCannotWriteAndItsLimit() throws Exception {
        shell.quietly("rdmo region create r --size 8 && chmod 400 state/targets/default/control && mkdir -m 500 shut");

        String found = shell.start("ulimit -l 64; " + UNPRIVILEGED + "rdmo doctor")
                .expect(1)
                .out();

        assertThat(found)
                .containsPattern("FAIL +permissions .*/control, which belongs")
                .contains("64 KiB may be locked");
        shell.quietly(found.replaceAll("(?s).*(chgrp -R )GROUP([^\n]*).*", "$1\\$(id -g)$2"));
        assertThat(shell.quietly(UNPRIVILEGED + "rdmo doctor")).containsPattern("ok +permissions");
        assertThat(shell.start(UNPRIVILEGED + "rdmo doctor --dir shut/d")
                        .expect(1)
                        .out())
                .contains("cannot write in");
    }

    @Test
    void theDoctorFailsASmallDiskThatIsReadOnly() throws Exception {
        Needs.requireWrapper(List.of("unshare", "--mount", "--map-root-user"), "mount namespaces");

        Shell.Job doctor = shell.start(
                "mkdir state; unshare --mount --map-root-user sh -c 'mount -t tmpfs -o ro,size=8m rdmo state; rdmo doctor'");

        assertThat(doctor.expect(1).out())
                .contains("is on tmpfs")
                .containsPattern("FAIL +disk +8 MiB is free")
                .containsPattern("FAIL +permissions .* read-only");
    }

    @Tag("slow")
    @Test
    void withoutLibfabricTheDoctorFailsOnlyIfItIsAskedFor() throws Exception {
        assertThat(shell.quietly("RDMO_LIBFABRIC=$PWD/absent rdmo doctor"))
                .containsPattern("ok +fabric +libfabric is not usable here");
        assertThat(shell.start("RDMO_LIBFABRIC=$PWD/absent rdmo doctor --provider tcp")
                        .expect(1)
                        .out())
                .containsPattern("FAIL +fabric +cannot load .*absent\n +fix: install libfabric");
        shell.quietly("RDMO_LIBFABRIC=$PWD/absent RDMO_LISTEN=127.0.0.1:0 rdmo doctor");
    }
}
