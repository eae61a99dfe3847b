package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.Status;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files of version 1 with a different value in every word, as the offset and bytes of each 8 that are not zero. */
class UpgradeTest {
    private static final String CONTROL = """
            0 52444d4f4354524c     8 0100000000000000     16 f1f2f3f4f5f6f7f8    64 0500000003000000
            72 0000001000000000    80 4100000000000000    128 0200000000000000   136 0900000000000000
            144 1000000000000000   192 0700000000000000   320 0100000000000000   328 4000000002000000
            336 0900000000000000   1024 0400000068616c74
            """;
    private static final String COUNTERS = """
            0 52444d4f434e5452     8 0100000000000000     16 0900000000000000    24 e1e2e3e4e5e6e7e8
            32 5100000000000000    40 5200000000000000    64 0200000001000000    72 3412000000000000
            80 0100000001000000    88 0100000003000000    96 d1d2d3d4d5d6d7d8    128 1100000000000000
            136 1200000000000000   144 ffffffffffffffff   152 1400000000000000   160 1500000000000000
            192 6100000000000000   200 6200000000000000   208 6300000000000000   216 6400000000000000
            256 2100000000000000   264 2200000000000000   272 2300000000000000   280 2400000000000000
            288 0100000000000000   296 2500000000000000   320 4100000000000000   328 4200000000000000
            336 4300000000000000   2048 0100000031000000  2056 0000000031000000  2064 0000000001000000
            2072 0000000001050000  2080 3200000033000000  2088 0000000034000000  2096 0000000035000000
            3072 0400000068616c74
            """;

    @TempDir
    Path path;

    private Path controlFile;
    private Path countersFile;

    @BeforeEach
    void storeVersionOne() throws IOException {
        try (Directory directory = Directory.open(path)) {
            directory.target("t").endpoint("e").make(1);
        }
        controlFile = Files.write(path.resolve("targets/t/control"), page(CONTROL));
        countersFile = Files.write(path.resolve("targets/t/endpoints/e/counters"), page(COUNTERS));
    }

    private static byte[] page(String words) {
        byte[] bytes = new byte[CheckedPage.BYTES];
        String[] fields = words.strip().split("\\s+", -1);
        for (int i = 0; i < fields.length; i += 2) {
            System.arraycopy(HexFormat.of().parseHex(fields[i + 1]), 0, bytes, Integer.parseInt(fields[i]), Long.BYTES);
        }
        return bytes;
    }

    private static int version(Path file) throws IOException {
        return MemorySegment.ofArray(Files.readAllBytes(file)).get(I32, 8);
    }

    private Directory open(boolean toWrite) throws IOException {
        return toWrite ? Directory.open(path) : Directory.observe(path);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyValueIsKeptAndOnlyAWriterChangesTheFiles(boolean toWrite) throws IOException {
        try (Directory directory = open(toWrite);
                Counters counters = directory.target("t").endpoint("e").counters()) {
            assertIsWhole(directory.target("t").control());
            assertIsWhole(counters);
        }

        if (toWrite) {
            assertThat(List.of(version(controlFile), version(countersFile))).containsOnly(2);
        } else {
            assertThat(controlFile).hasBinaryContent(page(CONTROL));
            assertThat(countersFile).hasBinaryContent(page(COUNTERS));
        }
    }

    private static void assertIsWhole(Control control) {
        assertThat(List.of(
                        control.identity(),
                        control.backlogLimit(),
                        control.unforcedBoot(),
                        control.changes(),
                        control.catalogueLength(),
                        control.confirmed(),
                        control.newestEntry(),
                        control.writes()))
                .containsExactly(0xf8f7f6f5f4f3f2f1L, 256L << 20, 0x41L, 2L, 16L, 7L, Position.of(2, 0x40), 9L);
        assertThat(control.engine()).isEqualTo(5);
        assertThat(control.hold()).hasValue(Hold.REBOOT);
        assertThat(control.isGroupOpen()).isTrue();
        assertThat(List.of(control.isDropped(), control.isCopy())).containsOnly(false);
        assertThat(control.haltReason().get()).hasValue("halt");
    }

    private static void assertIsWhole(Counters counters) {
        Progress progress = counters.progress();
        assertThat(List.of(counters.id(), counters.boot(), counters.writerPid(), counters.ticket(), counters.told()))
                .containsExactly(9L, 0xe8e7e6e5e4e3e2e1L, 0x1234L, 0xd8d7d6d5d4d3d2d1L, 0x15L);
        assertThat(List.of(counters.newestFile(), counters.condemnedFile(), counters.fullRing()))
                .containsExactly(2, 3, 0x25);
        assertThat(List.of(counters.isOpen(), counters.isPaused(), counters.isDropped(), counters.isUnnamed()))
                .containsOnly(true);
        assertThat(List.of(
                        counters.hasSurvived(0x51, 0x52), counters.hasSurvived(0x52, 0), counters.hasSurvived(0, 0x53)))
                .containsExactly(true, false, false);
        assertThat(counters.tail()).isEqualTo(new Counters.Tail(0x11, 0x12, -1, 0x14));
        assertThat(counters.forcedTail()).isEqualTo(new Counters.Tail(0x61, 0x62, 0x63, 0x64));
        assertThat(List.of(progress.sequence, progress.volume, progress.refused, progress.position))
                .containsExactly(0x21L, 0x22L, 0x23L, 0x24L);
        assertThat(List.of(counters.historyStart(), counters.expiredVolume(), counters.expiredCheckpoint()))
                .containsExactly(0x41L, 0x42L, 0x43L);
        assertThat(progress.ledger.between(0, Long.MAX_VALUE))
                .isEqualTo(new Ledger.Entry(
                        0x31,
                        0x31,
                        1,
                        OpsTable.APPEND.code(),
                        new Refusal(Status.REGION_FULL, 0x32, 0x33, 0x34, 0x35),
                        false));
        assertThat(counters.haltReason().get()).hasValue("halt");
        assertThat(counters.hasUnforcedMemo()).isFalse();
        assertThat(counters.possibleLoss()).isEmpty();
    }

    @Test
    void survivorsOfARebootThatAWorkerHasSeenAreForgotten() throws IOException {
        byte[] stoppedCleanly = page(CONTROL);
        MemorySegment.ofArray(stoppedCleanly).set(I64, 80, 0);
        Files.write(controlFile, stoppedCleanly);

        try (Directory directory = open(true);
                Counters counters = directory.target("t").endpoint("e").counters()) {
            assertThat(counters.hasSurvived(0x52, 0x53)).isTrue();
        }
    }

    @Test
    void ofSeveralOpenersAtOnceEachEndsUpOnTheOneUpgradedFile() throws Exception {
        int openers = 6;
        CyclicBarrier start = new CyclicBarrier(openers);
        Callable<Long> opener = () -> {
            try (Directory directory = open(true)) {
                start.await();
                TargetStore target = directory.target("t");
                target.endpoint("e").counters().close();
                return target.control().nextEndpointId(false);
            }
        };

        try (ExecutorService threads = Executors.newFixedThreadPool(openers)) {
            assertThat(threads.invokeAll(Collections.nCopies(openers, opener)))
                    .extracting(Future::get)
                    .containsExactlyInAnyOrder(10L, 11L, 12L, 13L, 14L, 15L);
        }
    }

    @Test
    void anUpgradeThatWasKilledAtAnyStepIsFinishedByTheNextOpener() throws IOException {
        // Before the rename of the control file, then before that of the counters.
        Files.write(Disk.hiddenSibling(controlFile), new byte[100]);
        try (Directory directory = open(true)) {
            assertIsWhole(directory.target("t").control());
        }
        Files.write(Disk.hiddenSibling(countersFile), new byte[100]);
        assertThat(version(countersFile)).isOne();

        everyValueIsKeptAndOnlyAWriterChangesTheFiles(true);
    }

    @Test
    void aReaderOfVersionOneSeesWhatIsStoredAfterTheUpgrade() throws IOException {
        try (Directory reader = open(false);
                Counters read = reader.target("t").endpoint("e").counters();
                Directory writer = open(true)) {
            Control control = reader.target("t").control();
            try (Counters written = writer.target("t").endpoint("e").counters()) {
                written.setTold(0x99);
                writer.target("t").control().setWrites(0x98);
            }

            assertThat(List.of(read.told(), control.writes())).containsExactly(0x99L, 0x98L);
        }
    }

    @ParameterizedTest
    @CsvSource({"locks, 0, worker", "targets/t/locks, 1023, writer"})
    void nothingIsUpgradedOrReadWhileAnOlderWorkerOrWriterRuns(String locks, long number, String holder)
            throws IOException {
        try (LockFile older = LockFile.open(path.resolve(locks))) {
            assertThat(older.tryLock(number)).isTrue();
            for (boolean toWrite : new boolean[] {false, true}) {
                try (Directory directory = open(toWrite)) {
                    assertThatIOException()
                            .isThrownBy(() -> directory.target("t"))
                            .withMessageContaining("targets/t is in use by a " + holder + " of an older rdmo: stop");
                }
            }
        }
        assertThat(controlFile).hasBinaryContent(page(CONTROL));

        try (Directory directory = open(true);
                LockFile _ = directory.lockAsWorker()) {
            assertIsWhole(directory.target("t").control());
        }
    }

    @Test
    void aProcessThatStillHasTheOldFileOpenFindsNothingInIt() throws IOException {
        try (RandomAccessFile older = new RandomAccessFile(controlFile.toFile(), "r");
                Directory directory = open(true)) {
            directory.target("t");

            assertThat(older.length()).isZero();
        }
    }
}
