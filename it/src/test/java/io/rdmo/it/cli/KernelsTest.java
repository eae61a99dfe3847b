package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Needs;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Kernels other than the test's own, played by strace and by mounts in a namespace that ends with the test. */
class KernelsTest extends ShellTest {
    @BeforeEach
    void requireTools() throws InterruptedException {
        Needs.requireWrapper(List.of("unshare", "--mount", "strace", "-o", "/dev/null"), "root, unshare and strace");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"", "-e inject=fallocate:error=EOPNOTSUPP"})
    void aFullDiskIsAnOrdinaryErrorWhereTheKernelCannotPopulateAMapping(String fileSystem) throws Exception {
        Files.writeString(scratch.resolve("records"), ("x".repeat(9999) + "\n").repeat(1000));
        Files.writeString(scratch.resolve("steps"), """
                set -e
                mkdir disk && mount -t tmpfs -o size=8m rdmo disk
                export RDMO_DIR=$PWD/disk/state
                rdmo region create events --size 1m --ring
                strace -f --seccomp-bpf -o /dev/null -e trace=madvise,fallocate -e inject=madvise:error=EINVAL %s \\
                    rdmo push events --no-wait <records
                """.formatted(fileSystem));

        Shell.Job job = shell.start("unshare --mount sh steps").expect(3);

        // strace complains if a thread that ends with the process is in a call that it was tampering with.
        assertThat(job.err().lines().filter(line -> !line.startsWith("strace: ")))
                .singleElement()
                .asString()
                .contains("not enqueued", "No space left on device");
    }

    @Test
    void aDirectoryInAContainersImageIsNotTakenForReplacedWhenItIsFirstWritten() throws Exception {
        Files.writeString(scratch.resolve("steps"), """
                set -e
                mkdir disk && mount -t tmpfs rdmo disk && cd disk
                mkdir image upper work root
                RDMO_DIR=image/state rdmo region create events --size 4k --ring
                mount -t overlay -o lowerdir=image,upperdir=upper,workdir=work rdmo root
                echo first | RDMO_DIR=root/state rdmo push events --no-wait
                """);

        shell.start("unshare --mount sh steps").expect(0);
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"2097152, true", "536870912, false"})
    void hugePagesAreAskedForOnlyWhereTheyAreSmall(long bytes, boolean areAskedFor) throws Exception {
        Files.writeString(scratch.resolve("records"), ("x".repeat(9999) + "\n").repeat(1000));
        Files.writeString(scratch.resolve("steps"), """
                set -e
                mount -t tmpfs rdmo /sys/kernel/mm && mkdir /sys/kernel/mm/transparent_hugepage
                echo %d >/sys/kernel/mm/transparent_hugepage/hpage_pmd_size
                rdmo region create events --size 1m --ring
                strace -f --seccomp-bpf -o calls -e trace=madvise rdmo push events --no-wait <records
                """.formatted(bytes));

        shell.start("unshare --mount sh steps").expect(0);

        assertThat(Files.readString(scratch.resolve("calls")).contains("MADV_HUGEPAGE"))
                .isEqualTo(areAskedFor);
    }
}
