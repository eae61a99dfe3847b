package io.rdmo.internal.cli;

import static io.rdmo.internal.cli.Finding.Result.FAIL;
import static io.rdmo.internal.cli.Finding.Result.OK;
import static io.rdmo.internal.cli.Finding.Result.WARN;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The checks that can be failed from inside one JVM. Its worker gives them a directory in use and a port. */
class DoctorTest extends ListeningTest {
    private static final Path ANYWHERE = Path.of("/d");

    @Test
    void aDirectoryInUsePassesEveryCheck() {
        createLog("64");
        piped(append("a"), "send").expect(Exit.DONE);

        assertThat(done("doctor", "--provider", "tcp", "--json").lines())
                .allMatch(
                        line -> line.matches("\\{\"check\":\"\\w+\",\"result\":\"\\w+\",\"detail\":\".+\",\"fix\":.+}"))
                .allMatch(line -> line.contains("\"result\":\"ok\"") || line.contains("\"disk\",\"result\":\"warn\""))
                .map(line -> line.split("\"", -1)[3])
                .containsExactly("jdk", "flags", "filesystem", "disk", "permissions", "fabric", "memlock");
    }

    @Test
    void aDirectoryThatIsNotThereIsNotMade() {
        assertThat(done("doctor", "--dir", scratch + "/a/b")).contains("does not exist yet, and you can make it");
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

        String fix = DirectoryChecks.of(loose).getLast().fix();
        assertThat(new ProcessBuilder("sh", "-c", fix).start().waitFor()).isZero();

        assertThat(done("doctor", "--dir", loose.toString()))
                .containsPattern("WARN +permissions .*\n +fix: to share it, chmod g\\+s");
        Files.setAttribute(loose, "unix:mode", 02770);
        assertThat(done("doctor", "--dir", loose.toString())).containsPattern("ok +permissions .* so can its group");
    }

    @Test
    void aNetworkFileSystemFails() {
        assertThat(DirectoryChecks.fileSystem(ANYWHERE, "nfs4").result()).isEqualTo(FAIL);
        assertThat(DirectoryChecks.fileSystem(ANYWHERE, "fuse.sshfs").result()).isEqualTo(FAIL);
        assertThat(DirectoryChecks.fileSystem(ANYWHERE, "xfs").result()).isEqualTo(OK);
        assertThat(DirectoryChecks.fileSystem(ANYWHERE, "tmpfs").detail()).contains("lost at a reboot");
    }

    @Test
    void littleSpaceWarnsAndLessFails() {
        assertThat(DirectoryChecks.space(1280 << 20).result()).isEqualTo(OK);
        assertThat(DirectoryChecks.space((1280 << 20) - 1).result()).isEqualTo(WARN);
        assertThat(DirectoryChecks.space((64 << 20) - 1).result()).isEqualTo(FAIL);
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
    void aLimitOnLockedMemoryMattersOnlyToAnRdmaDevice() {
        assertThat(FabricChecks.memlock(8 << 20, true, true).result()).isEqualTo(FAIL);
        assertThat(FabricChecks.memlock(8 << 20, true, false).fix()).contains("ulimit -l unlimited");
        assertThat(FabricChecks.memlock(8 << 20, true, false).result()).isEqualTo(WARN);
        assertThat(FabricChecks.memlock(1 << 30, true, true).result()).isEqualTo(WARN);
        assertThat(FabricChecks.memlock(8 << 20, false, true).result()).isEqualTo(OK);
        assertThat(FabricChecks.memlock(Long.MAX_VALUE, true, true).result()).isEqualTo(OK);
    }

    @Test
    void theRightToLockLiftsTheLimitExceptInAUserNamespace() throws IOException {
        Files.writeString(scratch.resolve("limits"), "Max locked memory         65536     8388608     bytes\n");
        Files.writeString(scratch.resolve("status"), "CapEff:\t0000000000004000\n");
        Files.writeString(scratch.resolve("uid_map"), "         0          0 4294967295\n");
        assertThat(FabricChecks.lockableBytes(scratch)).isEqualTo(Long.MAX_VALUE);

        Files.writeString(scratch.resolve("uid_map"), "         0       1000          1\n");
        assertThat(FabricChecks.lockableBytes(scratch)).isEqualTo(65_536);

        Files.writeString(scratch.resolve("limits"), "Max locked memory         unlimited     unlimited     bytes\n");
        assertThat(FabricChecks.lockableBytes(scratch)).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void aWorkerIsAskedInPlaceOfTheDirectory() throws IOException {
        assertThat(done(far("doctor"))).containsPattern("ok +worker .* answers").doesNotContain("permissions");

        assertThat(rdmo(far("doctor --token-file " + file("not the worker's secret")))
                        .expect(Exit.REFUSED)
                        .out())
                .containsPattern("FAIL +worker .*token");
    }
}
