package io.rdmo.internal.journal;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalWriterTest {
    private static final long STEP_BYTES = 64 << 20;

    private static final int MIB = 1 << 20;

    private Directory directory;
    private TargetStore target;
    private Path first;

    @BeforeEach
    void openTarget(@TempDir Path path) throws IOException {
        directory = Directory.open(path);
        target = directory.target("t");
        first = target.journal().resolve("000000001");
    }

    @AfterEach
    void closeDirectory() {
        directory.close();
    }

    private JournalWriter open() throws IOException {
        return new JournalWriter(target, false, STEP_BYTES, Runnable::run, Runnable::run, () -> {});
    }

    private static MemorySegment filled(int length, int value) {
        return MemorySegment.ofArray(new byte[length]).fill((byte) value);
    }

    private void overwrite(long offset, String hex) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(first.toFile(), "rw")) {
            stored.seek(offset);
            stored.write(HexFormat.of().parseHex(hex.replaceAll("\\s", "")));
        }
    }

    private byte read(long offset) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(first.toFile(), "r")) {
            stored.seek(offset);
            return stored.readByte();
        }
    }

    private void assertLast(JournalWriter journal, MemorySegment expected, boolean published) {
        assertThat(journal.last().record().mismatch(expected)).isEqualTo(-1);
        assertThat(journal.last().published()).isEqualTo(published);
        assertThat(target.control().isGroupOpen()).isEqualTo(!published);
    }

    @Test
    void aFileThatCoversTwoStepsOfHistoryEndsThoughTheNextIsNotReady() throws IOException {
        try (JournalWriter journal = open()) {
            journal.append(filled(8, 1), 8);
            journal.markPublished();
            journal.addWeight(2 * STEP_BYTES);

            journal.append(filled(8, 2), 8);
        }

        assertThat(Position.file(target.control().newestEntry())).isEqualTo(2);
    }

    private void writeThreeEntries() throws IOException {
        try (JournalWriter journal = open()) {
            for (int i = 0; i < 3; i++) {
                journal.append(filled(40, i), 40);
                journal.markPublished();
            }
        }
    }

    @Test
    void anExpiredFileComesBackEmptyAsTheNext() throws IOException {
        writeThreeEntries();
        Path expired = Files.copy(first, target.journal().resolveSibling("expired"));
        FileIdentity identity = FileIdentity.of(expired);
        new SpareJournalFile(target).keep(expired);

        try (JournalWriter journal = open()) {
            journal.addWeight(2 * STEP_BYTES);
            journal.append(filled(40, 7), 40);
        }

        Path second = first.resolveSibling("000000002");
        assertThat(FileIdentity.of(second)).isEqualTo(identity);
        assertThat(JournalFile.weigh(second)).isEqualTo(64);
        assertThat(Arrays.copyOfRange(Files.readAllBytes(second), 128, 4096)).containsOnly(0);
    }

    @Test
    void theOldEntriesThatPowerLossLeavesInAReusedFileDoNotCount() throws IOException {
        writeThreeEntries();
        Path second = Files.copy(first, first.resolveSibling("000000002"));

        try (JournalWriter journal = open()) {
            assertThat(Position.file(journal.newestPosition())).isOne();
        }

        assertThat(second).doesNotExist();
    }

    @Test
    void entriesAreWrittenInTheirLayout() throws IOException {
        long before = new CoarseClock().millis();
        try (JournalWriter journal = open()) {
            journal.append(filled(3, 0xaa), 3);
            journal.markPublished();
            journal.append(filled(9, 0xbb), 8);
        }

        byte[] bytes = Files.readAllBytes(first);
        MemorySegment stored = MemorySegment.ofArray(bytes);
        for (int entry : new int[] {64, 96}) {
            CRC32C crc = new CRC32C();
            crc.update(bytes, entry + 12, 12 + stored.get(I32, entry));
            assertThat(stored.get(I32, entry + 8L)).isEqualTo((int) crc.getValue());
            assertThat(stored.get(I64, entry + 16L)).isBetween(before, System.currentTimeMillis());
            stored.set(I32, entry + 8L, -1);
            stored.set(I64, entry + 16L, -1);
        }
        assertThat(bytes.length).isEqualTo(16 * MIB);
        assertThat(HexFormat.of().formatHex(bytes, 0, 132)).isEqualTo("""
                52444d4f4a524e4c 02000000 02000000
                43bf3f0000000000 0300000000000000 0000000000000000
                0000000000000000 0000000000000000 0000000000000000
                03000000 ffffffff ffffffff 01000000 ffffffffffffffff aaaaaa0000000000
                08000000 00000000 ffffffff 01000000 ffffffffffffffff bbbbbbbbbbbbbbbb
                00000000
                """.replaceAll("\\s", ""));
    }

    @Test
    void aStoredEntryIsReadAndAChangedOneRefused() throws IOException {
        open().close();
        overwrite(64, "03000000 00000000 2e387446 01000000 0102030405060000 aaaaaa");
        try (JournalWriter journal = open()) {
            assertLast(journal, filled(3, 0xaa), false);
        }

        overwrite(88, "ab");
        assertThatIOException()
                .isThrownBy(this::open)
                .withMessage(first + " is damaged: the entry at offset 64 is torn");
    }

    @Test
    void noChangedBitOfAHeaderAWeightOrAMarkChangesWhatIsRead() throws IOException {
        for (boolean published : new boolean[] {false, true}) {
            try (JournalWriter journal = open()) {
                if (published) {
                    journal.markPublished();
                } else {
                    journal.append(filled(8, 1), 8);
                }
            }
            for (int offset : IntStream.concat(IntStream.range(0, 64), IntStream.range(68, 72))
                    .toArray()) {
                byte whole = read(offset);
                for (int bit = 0; bit < Byte.SIZE; bit++) {
                    overwrite(offset, HexFormat.of().toHexDigits((byte) (whole ^ 1 << bit)));
                    assertThat(JournalFile.weigh(first)).isEqualTo(32);
                    try (JournalWriter journal = open()) {
                        assertLast(journal, filled(8, 1), published);
                    }
                }
                overwrite(offset, HexFormat.of().toHexDigits(whole));
            }
        }
    }

    @Test
    void aWeightThatIsLostStartsAgainFromZero() throws IOException {
        open().close();
        overwrite(16, "ff".repeat(16));
        assertThatIOException().isThrownBy(() -> JournalFile.weigh(first)).withMessageContaining("fails its check");

        try (JournalWriter journal = open()) {
            journal.append(filled(8, 1), 8);
        }

        assertThat(JournalFile.weigh(first)).isEqualTo(32);
    }

    @Test
    void aFileOfVersionOneIsFinishedInItsOwnLayoutAndTakesNoMore() throws IOException {
        open().close();
        overwrite(8, "01000000 00000000 2000000000000000 0000000000000000");
        overwrite(64, "03000000 00000000 2fc5fa21 00000000 0102030405060000 aaaaaa");

        try (JournalWriter journal = open()) {
            assertLast(journal, filled(3, 0xaa), false);
            journal.markPublished();
            journal.addWeight(5);
        }
        try (JournalWriter journal = open()) {
            assertLast(journal, filled(3, 0xaa), true);
            journal.append(filled(8, 1), 8);
        }

        assertThat(read(68)).isOne();
        assertThat(JournalFile.weigh(first)).isEqualTo(37);
        assertThat(target.control().newestEntry()).isEqualTo(Position.of(2, 64));
    }

    @Test
    void aNewerVersionIsRefusedByName() throws IOException {
        open().close();
        overwrite(8, "03000000 03000000");

        assertThatIOException()
                .isThrownBy(this::open)
                .withMessage(first + " has version 3 of the journal format, and this rdmo reads version 2");
    }

    @Test
    void anEntryThatWasCutShortIsNotThereAndSpoilsNoLaterOne() throws IOException {
        open().close();
        overwrite(68, "ff".repeat(200));
        target.control().setGroupOpen(true);

        try (JournalWriter journal = open()) {
            assertThat(journal.last()).isNull();
            assertThat(target.control().isGroupOpen()).isFalse();
            journal.append(filled(3, 1), 3);
        }

        try (JournalWriter journal = open()) {
            assertLast(journal, filled(3, 1), false);
        }
    }

    @Test
    void theLastEntryIsFoundAfterEveryStepAcrossTheEndOfAFile() throws IOException {
        for (int number = 1; number <= 18; number++) {
            try (JournalWriter journal = open()) {
                journal.append(filled(MIB, number), MIB);
            }
            try (JournalWriter journal = open()) {
                assertLast(journal, filled(MIB, number), false);
                journal.markPublished();
            }
            try (JournalWriter journal = open()) {
                assertLast(journal, filled(MIB, number), true);
            }
        }

        assertThat(Disk.list(target.journal())).containsExactly(first, first.resolveSibling("000000002"));
    }
}
