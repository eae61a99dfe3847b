package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.fabric.Provider;
import io.rdmo.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The worker, a host of memory and their clients as real processes, on loopback. */
@Tag("slow")
class NetworkTest extends ShellTest {
    private static final String APPEND = """
            echo '{"op":"append","pointer":{"region":"q","offset":0},"region":"q","base":8,"text":"%s"}' |\s""";

    private String address = "127.0.0.1:0";

    @BeforeAll
    static void needLibfabric() {
        try {
            Provider.present();
        } catch (IOException missing) {
            Needs.require(false, "libfabric");
        }
    }

    /** Starts a worker, at the address of the last if there was one. */
    private Shell.Job listen(String options) throws IOException {
        Shell.Job worker =
                shell.start("exec rdmo worker --listen " + address + options).awaitLog("ready");
        address = worker.err().replaceFirst("(?s).* listens on (\\S+).*", "$1");
        return worker;
    }

    @Test
    void anExposedFileIsWrittenAcrossARestartOfTheWorkerAndSigtermEndsBothSidesCleanly() throws Exception {
        shell.quietly("head -c 32 /dev/urandom | base64 >token");
        String options = " --token-file token --provider tcp --fabric-address 127.0.0.1";
        Shell.Job worker = listen(options);
        String far = " --worker " + address + options;
        Shell.Job host =
                shell.start("exec rdmo expose q --file q --size 16" + far).awaitLog("ready");
        shell.quietly(APPEND.formatted("one") + "rdmo send" + far);

        shell.signal("TERM", worker);
        assertThat(worker.expect(0).err()).endsWith("stopped\n");
        host.awaitLog("lost the worker at " + address);
        listen(options);
        host.awaitLog("region q is exposed again");
        shell.quietly(APPEND.formatted("two") + "rdmo send" + far);

        assertThat(shell.quietly("rdmo read q --offset 8")).isEqualTo("onetwo\0\0");
        // Under another name the file is as far out of reach as another host's.
        Files.move(scratch.resolve("q"), scratch.resolve("moved"));
        assertThat(shell.quietly("rdmo read q --offset 8" + far)).isEqualTo("onetwo\0\0");
        shell.signal("TERM", host);
        assertThat(host.expect(0).err()).endsWith("stopped\n");
        assertThat(host.out()).isEmpty();
    }

    @Test
    void aHostWaitsForALateWorkerAndOneThatWasReplacedMeanwhileSaysSo() throws Exception {
        Shell.Job worker = listen("");
        Shell.Job old = shell.start("exec rdmo expose q --file old --size 8 --worker " + address)
                .awaitLog("ready");
        shell.signal("STOP", old);
        shell.signal("KILL", worker);
        worker.expect(137);

        Shell.Job heir = shell.start("exec rdmo expose q --file new --size 8 --worker " + address);
        listen(" --lease 5s");
        heir.awaitLog("ready");
        shell.signal("CONT", old);

        assertThat(old.expect(3).err()).contains("rdmo: region q is no longer exposed", "dropped or replaced");
    }

    @Test
    void withoutLibfabricOnlyWhatNeedsItFailsAndSaysWhatToInstall() throws Exception {
        listen("");
        String without = "export RDMO_LIBFABRIC=$PWD/missing.so; ";
        String far = " --worker " + address;

        assertThat(shell.quietly(without + "rdmo region create q --size 16" + far + " && " + APPEND.formatted("a")
                        + "RDMO_JAVA_OPTS=-Xlog:class+load:file=classes rdmo send" + far))
                .contains("all applied");
        assertThat(Files.readString(scratch.resolve("classes")))
                .contains("SendCommand")
                .doesNotContain("Libfabric");
        for (String command :
                List.of("send" + far, "expose r --file r --size 8" + far, "worker --dir other --listen 127.0.0.1:0")) {
            assertThat(shell.start(without + "rdmo " + command + " --provider auto")
                            .expect(3)
                            .err())
                    .hasLineCount(1)
                    .contains("missing.so", "apt install libfabric1");
        }
        assertThat(scratch.resolve("r")).doesNotExist();
        assertThat(scratch.resolve("other")).doesNotExist();
    }
}
