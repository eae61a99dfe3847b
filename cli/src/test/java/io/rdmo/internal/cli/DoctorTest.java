package io.rdmo.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.FabricOptions;
import io.rdmo.internal.cli.base.Exit;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The checks that can be failed from inside one JVM. Its worker gives them a directory in use and a port. */
class DoctorTest extends ListeningTest {
    @Test
    void aDirectoryInUsePassesEveryCheck() {
        createLog("64");
        piped(append("a"), "send").expect(Exit.DONE);

        assertThat(done("doctor", "--provider", "tcp", "--json").lines())
                .allMatch(
                        line -> line.matches("\\{\"check\":\"\\w+\",\"result\":\"\\w+\",\"detail\":\".+\",\"fix\":.+}"))
                .allMatch(line -> line.contains("\"result\":\"ok\"") || line.contains("\"disk\",\"result\":\"warn\""))
                .map(line -> line.split("\"", -1)[3])
                .containsExactly("jdk", "flags", "kernel", "filesystem", "disk", "permissions", "fabric", "memlock");
    }

    @Test
    void aDirectoryThatIsNotThereIsNotMade() {
        assertThat(done("doctor", "--dir", scratch + "/a/b")).contains("does not exist yet, and you can create it");
        assertThat(scratch.resolve("a")).doesNotExist();
    }

    @Test
    void aDirectoryUnderAFileOrABrokenLinkFails() throws IOException {
        Path link = Files.createSymbolicLink(scratch.resolve("link"), scratch.resolve("nowhere"));

        assertThat(rdmo("doctor", "--dir", file("") + "/d").expect(Exit.REFUSED).out())
                .contains("is not a directory");
        assertThat(rdmo("doctor", "--dir", link.toString()).expect(Exit.REFUSED).out())
                .contains("is not a directory");
    }

    @Test
    void theFixOfALooseDirectoryWorksInAShellWhateverItsName() throws Exception {
        Path loose = Files.createDirectory(scratch.resolve("it's $HOME"));
        Files.setAttribute(loose, "unix:mode", 0777);

        String fix = done("doctor", "--dir", loose.toString())
                .replaceFirst("(?s).*permissions [^\n]*\n +fix: ([^\n]*).*", "$1");
        assertThat(new ProcessBuilder("sh", "-c", fix).start().waitFor()).isZero();

        assertThat(done("doctor", "--dir", loose.toString()))
                .containsPattern("WARN +permissions .*\n +fix: to share it, chmod g\\+s");
        Files.setAttribute(loose, "unix:mode", 02770);
        assertThat(done("doctor", "--dir", loose.toString())).containsPattern("ok +permissions .* so can its group");
    }

    @Test
    void aDeviceOrAddressThatNoProviderHasFails() {
        assertThat(rdmo("doctor", "--device", "absent0").expect(Exit.REFUSED).out())
                .containsPattern("FAIL +fabric +libfabric offers no provider on absent0; it has .*\n +fix: name a");
        assertThat(rdmo("doctor", "--provider", "tcp", "--fabric-address", "192.0.2.77")
                        .expect(Exit.REFUSED)
                        .out())
                .contains("no provider tcp at 192.0.2.77");
    }

    @Test
    void aWorkerIsAskedInPlaceOfTheDirectory() throws IOException {
        assertThat(done(far("doctor"))).containsPattern("ok +worker .* answers").doesNotContain("permissions");

        assertThat(rdmo(far("doctor --token-file " + file("not the worker's secret")))
                        .expect(Exit.REFUSED)
                        .out())
                .containsPattern("FAIL +worker .*token");
    }

    @Test
    void theDataPathThatWouldBeUsedIsTried() throws IOException {
        assertThat(done(far("doctor")))
                .containsPattern("ok +tls .* in the clear")
                .containsPattern("ok +grant +this client may do anything")
                .containsPattern("ok +data .* over that socket")
                .doesNotContain("memlock");
        assertThat(done(far("doctor --provider tcp"))).containsPattern("ok +data .* over libfabric, tcp");
        assertThat(rdmo(far("doctor --device absent0")).expect(Exit.REFUSED).out())
                .containsPattern("ok +worker")
                .containsPattern("FAIL +data .*absent0.*\n +fix: .*only the socket");

        listen(FabricOptions.defaults().withProvider("tcp"));
        assertThat(done(far("doctor")))
                .containsPattern("ok +data .* over libfabric")
                .contains("memlock");

        stopWorker();
        assertThat(rdmo(far("doctor")).expect(Exit.REFUSED).out())
                .containsPattern("FAIL +worker +cannot reach .*\n +fix: start rdmo worker");
    }

    @Test
    void aTokensGrantIsShown() throws IOException {
        String token = file("a token that only reads");
        Path grants = Path.of(file("viewer read metrics " + token + "\n"));
        stopWorker();
        FabricOptions own = FabricOptions.defaults().withTokenFile(Path.of(file("the worker's own token")));
        address = startWorker(Worker.builder().grants(grants).listen("127.0.0.1:0", own))
                .address()
                .orElseThrow();

        assertThat(done(far("doctor --target metrics --token-file " + token)))
                .containsPattern("ok +tls .* TLS 1.3")
                .containsPattern("ok +grant .*viewer.* read in target metrics");
        assertThat(done(far("doctor --token-file " + token)))
                .containsPattern("WARN +grant .* does not cover target default");
    }
}
