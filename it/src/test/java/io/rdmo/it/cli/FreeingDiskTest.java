package io.rdmo.it.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.testing.Needs;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each way to free a disk works when it has no free byte. The file system ends with the test's mount namespace. */
@Tag("slow")
class FreeingDiskTest extends ShellTest {
    private static final int RECORD_BYTES = 100_000;
    private static final int RECORDS = 120;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mount -t tmpfs -o size=64m rdmo disk",
                "truncate -s 80m image && mkfs.ext4 -q -b 4096 -m 0 image && mount -o loop image disk"
            })
    void aSmallerLimitOfHistoryOrAnyDropFreesIt(String mount) throws Exception {
        Needs.requireWrapper(List.of("unshare", "--mount"), "the right to mount");
        Needs.require(
                !mount.contains("ext4")
                        || shell.start("command -v mkfs.ext4 && losetup -f")
                                        .process()
                                        .waitFor()
                                == 0,
                "mkfs.ext4 and a loop device");
        StringBuilder script = new StringBuilder();
        StringBuilder records = new StringBuilder();
        for (int i = 0; i < RECORDS; i++) {
            String record = "%05d".formatted(i).repeat(RECORD_BYTES / 5);
            script.append("""
                    {"op":"append","pointer":{"region":"tail","offset":0},"region":"log","text":"%s"}
                    """.formatted(record));
            records.append(record);
        }
        Files.writeString(scratch.resolve("script"), script);
        Files.writeString(scratch.resolve("steps"), """
                set -e
                mkdir disk && %s
                export RDMO_DIR=$PWD/disk/state
                free() { sync -f disk; stat -f -c %%a disk; }
                fill() { until [ "$(free)" = 0 ]; do dd if=/dev/zero of=disk/filler bs=4k oflag=append conv=notrunc 2>/dev/null || :; done; }
                freed() { [ "$(free)" -gt 200 ]; echo "freed by $1"; }
                rdmo region create tail --size 8
                rdmo region create log --size 32m
                rdmo region create spare --size 1000000
                head -c 1000000 /dev/zero >disk/state/targets/default/regions/spare.3
                rdmo worker 2>first.log &
                rdmo send script --endpoint first
                rdmo pause
                head -20 script | rdmo send --endpoint second --no-wait
                head -10 script | rdmo send --endpoint unwanted --no-wait
                rdmo pause --endpoint unwanted

                # The worker halts in the middle of a group, for which the region has no disk.
                fill
                rdmo resume
                until rdmo status | grep -q 'halted: .*No space left'; do kill -0 $!; done
                kill $!
                wait $!
                fill
                rdmo worker --retain 1m 2>second.log &
                until [ "$(rdmo read tail --length 8 | od -An -tu8)" -eq 14000000 ]; do kill -0 $!; done
                rdmo read log --length 14000001 >memory
                rdmo replay --verify >verified 2>&1

                fill
                rdmo region drop spare
                freed region
                fill
                rdmo endpoint drop unwanted --force
                freed endpoint
                fill
                rdmo target drop default
                freed target
                kill $!
                wait $!
                """.formatted(mount));

        Shell.Job job = shell.start("unshare --mount sh steps").expect(0);

        assertThat(job.out()).contains("freed by region", "freed by endpoint", "freed by target");
        assertThat(Files.readString(scratch.resolve("memory")))
                .isEqualTo(records + records.substring(0, 20 * RECORD_BYTES) + "\0");
        assertThat(Files.readString(scratch.resolve("verified")))
                .contains("log: memory matches")
                .doesNotContain("gap");
        assertThat(Files.readString(scratch.resolve("first.log"))).doesNotContain("cannot be forced");
    }
}
