package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.it.network.Relay;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A worker that is reached only through one forwarded port, where neither side has libfabric. */
@Tag("slow")
class ForwardedPortTest extends ShellTest {
    private static final String WITHOUT_LIBFABRIC = "export RDMO_LIBFABRIC=$PWD/missing.so; ";

    @Test
    void everyCommandThatTakesAWorkerWorksAndAnExportHoldsNoKey() throws Exception {
        shell.quietly("head -c 32 /dev/urandom | base64 >token; head -c 32 /dev/urandom | base64 >viewer.token");
        Files.writeString(scratch.resolve("grants"), "viewer read default viewer.token\n");
        Files.writeString(scratch.resolve("append"), """
                {"op":"append","pointer":{"region":"q","offset":0},"region":"q","base":8,"text":"through!"}
                """);
        Shell.Job worker = shell.start(WITHOUT_LIBFABRIC
                        + "RDMO_GRANTS=grants exec rdmo worker --listen 127.0.0.1:0 --token-file token")
                .awaitLog("ready");
        try (Relay forward = new Relay(worker.err().replaceFirst("(?s).* listens on (\\S+).*", "$1"))) {
            String far = " --worker " + forward.address() + " --token-file token";
            String prelude = WITHOUT_LIBFABRIC + "set -e; far() { rdmo \"$@\"" + far + "; }\n";
            Shell.Job host = shell.start(WITHOUT_LIBFABRIC + "exec rdmo expose q --file q --size 16" + far)
                    .awaitLog("ready");
            shell.start(WITHOUT_LIBFABRIC + "exec rdmo expose ring --file ring --size 4k --ring" + far)
                    .awaitLog("ready");

            assertThat(shell.start(prelude + """
                            far send append --endpoint e
                            far read q --offset 8
                            far region create own --size 4k --ring
                            far reader create own first
                            echo pushed-line | far push ring
                            far tail ring --count 1
                            echo own-line | far push own
                            far tail own | sed s/^/watched-/
                            far tail own --consume --reader first | sed s/^/consumed-/
                            far doctor
                            far reader list own
                            far reader drop own first
                            far region create plain --size 4k
                            far region grow plain --size 8k
                            far region list
                            far pause
                            far resume
                            far target list
                            far status
                            far export backup --all --dir state
                            far endpoint drop e
                            far region drop own
                            """).expect(0).out())
                    .contains("through!", "pushed-line", "watched-own-line", "consumed-own-line")
                    .containsPattern("ok +tls .* TLS 1.3")
                    .containsPattern("ok +data .* over that socket");
            String viewer = " --worker " + forward.address() + " --token-file viewer.token";
            assertThat(shell.start("rdmo pause" + viewer).expect(3).err())
                    .contains("the grant viewer is limited to read");
            assertThat(shell.start("rdmo target drop other" + viewer).expect(3).err())
                    .contains("the grant viewer is limited to target default");
            shell.signal("TERM", host);
            host.expect(0);
        }

        assertThat(scratch.resolve("state/tls-key.pem")).exists();
        try (Stream<Path> exported = Files.walk(scratch.resolve("backup"))) {
            assertThat(exported).isNotEmpty().noneMatch(file -> file.toString().endsWith(".pem"));
        }
    }
}
