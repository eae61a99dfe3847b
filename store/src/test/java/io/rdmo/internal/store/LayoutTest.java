package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.Status;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The stored bytes, which other versions of rdmo read. A change here needs a new version of that format. */
class LayoutTest {
    @TempDir
    Path path;

    private Directory directory;
    private TargetStore target;

    @BeforeEach
    void openTarget() throws IOException {
        directory = Directory.open(path);
        target = directory.target("t");
    }

    @AfterEach
    void closeDirectory() {
        directory.close();
    }

    /** The file's size, then the offset and bytes of each aligned 8 that are not all zero. */
    private String dump(String file) throws IOException {
        byte[] bytes = Files.readAllBytes(path.resolve(file));
        StringBuilder text = new StringBuilder(bytes.length + " bytes\n");
        for (int at = 0; at < bytes.length; at += 8) {
            String word = HexFormat.of().formatHex(bytes, at, Math.min(at + 8, bytes.length));
            text.append(word.matches("0*") ? "" : at + " " + word + "\n");
        }
        return text.toString();
    }

    /** As {@link #dump}, but gives each checked word up to that offset as its payload, and leaves out those of zero. */
    private String dumpChecked(String file, int checkedEnd) throws IOException {
        MemorySegment bytes = MemorySegment.ofArray(Files.readAllBytes(path.resolve(file)));
        StringBuilder text = new StringBuilder(bytes.byteSize() + " bytes\n");
        for (int at = 0; at < bytes.byteSize(); at += 8) {
            long word = bytes.get(I64, at);
            if (at >= Format.HEADER_BYTES && at < checkedEnd) {
                assertThat(Long.remainderUnsigned(word, 65_277)).isEqualTo(3);
                text.append(word == 3 ? "" : at + " = " + Long.toHexString(Long.divideUnsigned(word, 65_277)) + "\n");
            } else if (word != 0) {
                text.append(at + " " + HexFormat.of().toHexDigits(Long.reverseBytes(word)) + "\n");
            }
        }
        return text.toString();
    }

    private static void leaveSleeperBit(FutexWord signal) {
        signal.await(() -> false, 0, 0);
    }

    @Test
    void theBellsKeepTheirLayout() throws IOException {
        Doorbells bells = directory.bells();
        bells.setWorkerPid(0x1234);
        bells.announce();
        List.of(bells.supervisor(), bells.engine(0), bells.engine(63)).forEach(LayoutTest::leaveSleeperBit);

        assertThat(dump("bells")).isEqualTo("""
                8192 bytes
                0 52444d4f42454c4c
                8 0100000000000000
                16 3412000000000000
                64 0200000000000000
                128 0100000000000000
                256 0100000000000000
                4288 0100000000000000
                """);
    }

    @Test
    void theControlFileKeepsItsLayout() throws IOException {
        Control control = target.control();
        control.setEngine(5);
        control.pause();
        control.hold(Hold.REBOOT);
        control.setUnforcedBoot(0x41);
        control.setNewestEntry(Position.of(2, 0x40));
        control.nextChange();
        control.nextEndpointId(false);
        control.confirm(7);
        control.setGroupOpen(true);
        control.setWrites(9);
        control.setDropped();
        control.setFirstDeferred(0x51);
        control.setDeferredBoot(0x52, 0x53);
        control.setSync(true);
        control.haltReason().set("halt");
        List.of(control.confirmedSignal(), control.wordSignal(Control.signalOf(1, 8)))
                .forEach(LayoutTest::leaveSleeperBit);

        assertThat(dumpChecked("targets/t/control", 1024).replaceAll("(?m)^(16|24|176|184) = .*\n", ""))
                .as("but for its random identity, and that of its file")
                .isEqualTo("""
                4096 bytes
                0 52444d4f4354524c
                8 0200000002000000
                64 = 5
                80 = 3
                96 = 10000000
                112 = 1
                128 = 2
                144 = 1
                160 = 10
                192 = 7
                208 = 41
                224 = 4
                320 = 1
                336 = 200000040
                352 = 9
                448 = 51
                464 = 52
                480 = 53
                496 = 1
                1024 0100000000000000
                2128 0000000001000000
                3072 68616c7400000000
                """);
        try (Arena arena = Arena.ofConfined()) {
            Path file = path.resolve("targets/t/control");
            assertThat(new CheckedWords(file, Disk.map(file, 32, MapMode.READ_ONLY, arena)).get(16))
                    .isEqualTo(control.identity());
        }
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // The counters own the arena.
    void theCountersKeepTheirLayout() throws IOException {
        CountersLayout.make(path.resolve("counters"), 9, 10, 11, false);
        try (Counters counters =
                new Counters(path.resolve("counters"), 10, () -> 0, MapMode.READ_WRITE, Arena.ofConfined())) {
            assertThat(dumpChecked("counters", 3264))
                    .as("no checkpoint and no limit to the survivors, with the high bits in the second slot")
                    .endsWith("""
                            224 = ffffffffffff
                            232 = 3fffe0000
                            272 = ffffffffffff
                            280 = 1fffe0000
                            288 = ffffffffffff
                            296 = 1fffe0000
                            544 = ffffffffffff
                            552 = 3fffe0000
                            """);
            counters.setTicket(0x16);
            counters.setForcedTail(new Counters.Tail(0x61, 0x62, 0x63, 0x64));
            counters.setNewestFile(2);
            counters.setOpen(true);
            counters.setWriterPid(0x1234);
            counters.setPaused(true);
            counters.setDropped();
            counters.setUnnamed(true);
            counters.condemnFile(3);
            counters.limitSurvivors(0x51, 0x52);
            counters.setInode(0x53);
            counters.expire(0x41, 0x42);
            counters.setExpiredCheckpoint(0x43);
            counters.setTail(0x11, 0x12, 0x13, 0x14);
            counters.setTold(0x15);
            counters.noteForcedCommit(0x71, 0x72);
            counters.noteForcedCommit(0x73, 0x74);
            counters.setReusingPart(0x75);
            Progress progress = new Progress();
            progress.sequence = 0x21;
            progress.volume = 0x22;
            progress.refused = 0x23;
            progress.position = 0x24;
            progress.ledger.add(
                    0x31, 1, OpsTable.APPEND.code(), new Refusal(Status.REGION_FULL, 0x32, 0x33, 0x34, 0x35));
            progress.ledger.addRefusedResult(0x36, OpsTable.ADD.code(), Status.CONDITION_FAILED);
            progress.ledgerChanged = true;
            counters.settle(progress);
            counters.setFullRing(0x25);
            counters.haltReason().set("halt");
            leaveSleeperBit(counters.signal());
        }

        assertThat(dumpChecked("counters", 3264)).isEqualTo("""
                4096 bytes
                0 52444d4f434e5452
                8 0200000002000000
                16 = 9
                32 = a
                48 = b
                64 = 2
                80 = 1
                96 = 3
                112 = 16
                128 = 1
                144 = 1
                160 = 1
                176 = 1234
                192 = 11
                208 = 12
                224 = 13
                232 = 3fffe0000
                240 = 14
                256 = 15
                272 = 51
                280 = 1fffe0000
                288 = 52
                296 = 1fffe0000
                304 = 53
                320 = 61
                336 = 62
                352 = 63
                368 = 64
                384 = 21
                400 = 22
                416 = 23
                432 = 24
                448 = 1
                464 = 25
                480 = 4
                512 = 41
                528 = 42
                544 = 43
                552 = 3fffe0000
                560 = 73
                576 = 74
                592 = 71
                608 = 72
                624 = 75
                1968 = 310b050001
                1984 = 31
                1992 = 10000
                2000 = 50100000000
                2008 = 320000
                2016 = 33
                2024 = 340000
                2032 = 3500000000
                2048 = 36
                3264 0100000000000000
                3328 68616c7400000000
                """);
    }

    @Test
    void theResultsKeepTheirLayout() throws IOException {
        target.endpoint("e").lockAsWriter(false).close();
        try (ResultFile file = ResultFile.create(target.endpoint("e"))) {
            file.table().claim(0, 0x11);
            file.table().applied(0, 0x11, 0x12);
            file.table().claim(16_383, 0x21);
            file.table().refused(16_383, 0x21, OpsTable.ADD.code(), Refusal.conditionFailed(0x22, 0x23, 0x24, 0x25));
        }

        String dump = dump("targets/t/endpoints/e/results");
        String freeClaim = "\\d+ ffff000000000000\n";
        assertThat(dump.split(freeClaim, -1)).hasSize(16_382 + 1);
        assertThat(dump.replaceAll(freeClaim, "")).isEqualTo("""
                917568 bytes
                0 52444d4f52534c54
                8 0100000000000000
                64 1400110000000000
                131128 2400210000000000
                131136 1200000000000000
                131144 00009d715d7848e6
                393272 0b057c4b3ae7658a
                917536 2200000000000000
                917544 2300000000000000
                917552 2400000000000000
                917560 2500000000000000
                """);
    }

    @Test
    void aRingKeepsItsLayout() throws IOException {
        target.createRegion("first", 8, RegionShape.Kind.PLAIN, null);
        StoredRegion stored = target.createRegion("r", 527, RegionShape.Kind.RING, null);
        try (Arena arena = Arena.ofConfined();
                RingFile ring = new RingFile(stored);
                ReaderSlot reader = new ReaderSlot(ring)) {
            MemorySegment bytes = stored.map(arena);
            RingAdoption.handTo(0x0304, bytes, true);
            RingStamp stamp = new RingStamp(bytes, stored.file());
            stamp.start(arena, false);
            bytes.set(I64, RingLayout.DATA + 0xf8, RingLayout.SKIP);
            bytes.set(I64, RingLayout.DATA, RingLayout.frame(0x0102, 3));
            bytes.setString(RingLayout.DATA + RingLayout.FRAME_BYTES, "abc");
            bytes.set(I64, RingLayout.CLAIM, 0x120);
            bytes.set(I64, RingLayout.TAIL, 0x110);
            ring.setHead(0xf8);
            ring.setDropped();
            leaveSleeperBit(ring.signal());

            assertThat(new RingPeeker(ring).next()).isInstanceOfSatisfying(RingChunk.Run.class, run -> {
                assertThat(List.of(run.start(), run.records().byteSize())).containsExactly(0x100L, 0x10L);
                assertThat(RingLayout.endpoint(run.records().get(I64, 0))).isEqualTo(0x0102L);
                assertThat(run.records().getString(RingLayout.FRAME_BYTES)).isEqualTo("abc");
            });
            RingCursor cursor = new RingCursor(ring);
            assertThat(cursor.next()).isTrue();
            reader.give(cursor, 0, 0);
            stamp.setHeld(true);
        }

        assertThat(dump("targets/t/regions/r.2"))
                .isEqualTo(
                        """
                527 bytes
                0 52444d4f52494e47
                8 0100000000000000
                16 0001000000000000
                24 0200000000000000
                32 0100000001000000
                48 0403000000000000
                64 1001000000000000
                72 2001000000000000
                80 %016x
                88 %016x
                96 %016x
                128 f800000000000000
                136 1001000000000000
                144 %016x
                192 0200000000000000
                256 0300000201000000
                264 6162630000000000
                504 ffffffffffffffff
                """,
                        Long.reverseBytes(Boot.id()),
                        Long.reverseBytes(FileIdentity.of(stored.file()).inode()),
                        Long.reverseBytes(FileIdentity.of(stored.file()).birthNanos()),
                        Long.reverseBytes(ProcessHandle.current().pid()));
    }

    @Test
    void theGapsKeepTheirLayout() throws IOException {
        Gap gap = new Gap(0x11, 0x12, 0x13, 0x14, 0x15, 0x18, "lost");
        target.gaps().add(gap);

        Path file = path.resolve("targets/t/gaps");
        assertThat(HexFormat.of().formatHex(Files.readAllBytes(file))).isEqualTo("""
                52444d4f47415053 01000000 00000000 7b2b7460
                1100000000000000 1200000000000000 1300000000000000
                1400000000000000 1500000000000000 1800000000000000 0400 6c6f7374
                """.replaceAll("\\s", ""));
        assertThat(target.gaps().read()).containsExactly(gap);
        overwrite(file, 20, 0x10);
        assertThatIOException()
                .isThrownBy(target.gaps()::read)
                .withMessageEndingWith("gaps is damaged: it fails its checksum");
    }

    @Test
    void theCatalogueKeepsItsLayout() throws IOException {
        CatalogueLog log = new CatalogueLog(path.resolve("targets/t"));
        List<CatalogueEntry> entries = catalogueEntries(log);
        CatalogueLog.Snapshot snapshot = new CatalogueLog.Snapshot(9, 700, Position.of(3, 64), 8, 5);

        log.replace(snapshot, entries.subList(0, 1));
        CatalogueLog.Cursor end = log.append(log.read(null, 700).end(), entries.get(1), 12);
        log.seal(end);

        assertThat(HexFormat.of().formatHex(Files.readAllBytes(path.resolve("targets/t/catalogue"))))
                .isEqualTo("""
                        52444d4f4341544c 02000000 02000000
                        aacc2d1b 09000000 bc02000000000000 1b00000000000000 4000000003000000 08000000 05000000
                        b1de7de8 0300 0000 01000000 0100 0000 0010000000000000 6f776e
                        2de7bca7 0100 0400 02000000 0200 0100 0000000001000000 72 2f612f62
                        26fdffffffffffff 00000000
                        """.replaceAll("\\s", ""));
        assertThat(log.read(null, end.length()))
                .isEqualTo(new CatalogueLog.News(
                        entries.subList(0, 1), entries.subList(1, 2), new CatalogueLog.Cursor(snapshot, 729, 112)));
        assertThat(log.ownFile("own", 1)).isEqualTo(path.resolve("targets/t/regions/own.1"));
    }

    @Test
    void aCatalogueOfVersionOneIsReadAsItIs() throws IOException {
        CatalogueLog log = new CatalogueLog(path.resolve("targets/t"));
        Files.write(path.resolve("targets/t/catalogue"), HexFormat.of().parseHex("""
                52444d4f4341544c 01000000 00000000
                b1de7de8 0300 0000 01000000 0100 0000 0010000000000000 6f776e
                2de7bca7 0100 0400 02000000 0200 0100 0000000001000000 72 2f612f62
                """.replaceAll("\\s", "")));

        assertThat(log.read(null, 72).appended()).isEqualTo(catalogueEntries(log));
    }

    @Test
    void aListOfDroppedRegionsKeepsItsLayout() throws IOException {
        StoredRegion ring = catalogueEntries(new CatalogueLog(path)).get(1).region();

        target.catalogue().droppedLongAgo().add(List.of(ring), 7);

        assertThat(path.resolve("targets/t/dropped/0000000007.0000000002-0000000002"))
                .hasBinaryContent(HexFormat.of().parseHex("""
                        52444d4f44524f50 01000000 00000000
                        9f69fe22 0100 0000 02000000 0200 0100 0000000001000000 72
                        """.replaceAll("\\s", "")));
    }

    private static List<CatalogueEntry> catalogueEntries(CatalogueLog log) {
        RegionShape plain = new RegionShape(1, 4096, RegionShape.Kind.PLAIN);
        RegionShape ring = new RegionShape(2, 1L << 32, RegionShape.Kind.RING);
        return List.of(
                new CatalogueEntry(new StoredRegion("own", plain, log.ownFile("own", 1), false), false),
                new CatalogueEntry(new StoredRegion("r", ring, Path.of("/a/b"), true), true));
    }

    @Test
    void aWritersLockIsTheSameInEveryVersion() {
        assertThat(target.endpoint("sensor").writerLock()).isEqualTo(3647068541861754010L);
    }

    @ParameterizedTest
    @CsvSource({
        "bells, bells file, 1",
        "targets/t/control, control file, 2",
        "targets/t/catalogue, catalogue, 2",
        "targets/t/gaps, gaps file, 1",
        "targets/t/endpoints/e/counters, counters file, 2"
    })
    void aNewerVersionOrAForeignFileIsRefusedByName(String name, String format, int version) throws IOException {
        target.createRegion("r", 8, RegionShape.Kind.PLAIN, null);
        target.endpoint("e").lockAsWriter(false).close();
        target.gaps().add(Gap.withoutRequests("lost"));
        Path file = path.resolve(name).toRealPath();

        overwrite(file, 8, 3);
        overwrite(file, 12, 3);
        assertThatIOException()
                .isThrownBy(this::openEverything)
                .withMessage(
                        file + " has version 3 of the " + format + " format, and this rdmo reads version " + version);
        overwrite(file, 0, 'X');
        assertThatIOException()
                .isThrownBy(this::openEverything)
                .withMessageStartingWith(file + " is damaged, or is not an rdmo " + format);
    }

    @Test
    void anEntryThatADeadClientNeverCountedLeavesNoTrace() throws IOException {
        CatalogueLog log = new CatalogueLog(path.resolve("targets/t"));
        Path orphan = Files.writeString(log.ownFile("r", 1), "of another size");
        StoredRegion uncounted = new StoredRegion("r", new RegionShape(1, 15, RegionShape.Kind.PLAIN), orphan, false);
        log.append(log.read(null, 16).end(), new CatalogueEntry(uncounted, false), 0);
        assertThat(target.catalogue().list()).isEmpty();

        StoredRegion made = target.createRegion("r", 8, RegionShape.Kind.PLAIN, null);

        assertThat(made.file()).hasBinaryContent(new byte[8]);
        try (Directory again = Directory.open(path)) {
            assertThat(again.target("t").catalogue().list()).containsExactly(made);
        }
    }

    private static void overwrite(Path file, long offset, int value) throws IOException {
        try (RandomAccessFile stored = new RandomAccessFile(file.toFile(), "rw")) {
            stored.seek(offset);
            stored.write(value);
        }
    }

    private void openEverything() throws IOException {
        try (Directory again = Directory.open(path)) {
            again.target("t").catalogue().list();
            again.target("t").gaps().read();
            again.target("t").endpoint("e").counters().close();
        }
    }
}
