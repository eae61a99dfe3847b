package io.rdmo.internal.cli.doctor;

import static io.rdmo.internal.cli.doctor.Finding.Result.FAIL;
import static io.rdmo.internal.cli.doctor.Finding.Result.OK;
import static io.rdmo.internal.cli.doctor.Finding.Result.WARN;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChecksTest {
    private static final Path ANYWHERE = Path.of("/d");

    @TempDir
    Path scratch;

    @Test
    void aNetworkFileSystemFails() {
        assertThat(DirectoryChecks.fileSystem(ANYWHERE, "nfs4").result()).isEqualTo(FAIL);
        assertThat(DirectoryChecks.fileSystem(ANYWHERE, "fuse.sshfs").result()).isEqualTo(FAIL);
        assertThat(DirectoryChecks.fileSystem(ANYWHERE, "xfs").result()).isEqualTo(OK);
        assertThat(DirectoryChecks.fileSystem(ANYWHERE, "tmpfs").detail()).contains("lost at a reboot");
    }

    @Test
    void aKernelWithoutStatxFails() {
        assertThat(List.of("3.10.0-1160.el7.x86_64", "4.9.337", "4.10"))
                .allMatch(release -> KernelChecks.version(release).result() == FAIL);
        assertThat(List.of("4.11.0", "4.18.0-553.el8_10.aarch64", "5.4.0", "10.1-rc1"))
                .allMatch(release -> KernelChecks.version(release).result() == OK);
        assertThat(KernelChecks.version("3.10.0").fix()).contains("Linux 4.11 or later");
        assertThat(KernelChecks.version("custom").result()).isEqualTo(WARN);
    }

    @Test
    void littleSpaceWarnsAndLessFails() {
        assertThat(DirectoryChecks.space(1280 << 20).result()).isEqualTo(OK);
        assertThat(DirectoryChecks.space((1280 << 20) - 1).result()).isEqualTo(WARN);
        assertThat(DirectoryChecks.space((64 << 20) - 1).result()).isEqualTo(FAIL);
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
}
