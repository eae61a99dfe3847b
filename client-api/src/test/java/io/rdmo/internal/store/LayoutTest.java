package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.Signal;
import io.rdmo.internal.request.Cause;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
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

    private static void leaveSleeperBit(Signal signal) {
        signal.await(() -> false, 0, 0);
    }

    @Test
    void theBellsKeepTheirLayout() throws IOException {
        Bells bells = directory.bells();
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
        control.hold();
        control.setUnforcedBoot(0x41);
        control.setNewestEntry(Position.of(2, 0x40));
        control.nextChange();
        control.nextEndpointId();
        control.confirm(7);
        control.setGroupOpen(true);
        control.setWrites(9);
        control.problem().set("halt");
        List.of(control.confirmedSignal(), control.wordSignal(Control.signalOf(1, 8)))
                .forEach(LayoutTest::leaveSleeperBit);

        assertThat(dump("targets/t/control")).isEqualTo("""
                4096 bytes
                0 52444d4f4354524c
                8 0100000000000000
                16 %016x
                64 0500000003000000
                72 0000001000000000
                80 4100000000000000
                128 0200000000000000
                136 0100000000000000
                144 1000000000000000
                192 0700000000000000
                200 0100000000000000
                320 0100000000000000
                328 4000000002000000
                336 0900000000000000
                1024 0400000068616c74
                2128 0000000001000000
                """, Long.reverseBytes(control.identity()));
    }

    @Test
    void theCountersKeepTheirLayout() throws IOException {
        Counters.make(path.resolve("counters"), 9);
        try (Counters counters = new Counters(path.resolve("counters"), MapMode.READ_WRITE)) {
            assertThat(dump("counters")).endsWith("144 ffffffffffffffff\n336 ffffffffffffffff\n");
            counters.setNewestFile(2);
            counters.setOpen(true);
            counters.setWriterPid(0x1234);
            counters.setPaused(true);
            counters.setDropped();
            counters.setUnnamed(true);
            counters.condemnFile(3);
            counters.setSurvivors(0x51, 0x52);
            counters.expire(0x41, 0x42);
            counters.setExpiredCheckpoint(0x43);
            counters.setTail(0x11, 0x12, 0x13, 0x14);
            counters.setTold(0x15);
            Progress progress = new Progress();
            progress.sequence = 0x21;
            progress.volume = 0x22;
            progress.refused = 0x23;
            progress.position = 0x24;
            progress.ledger.add(
                    0x31, 1, OpsTable.APPEND.code(), new Refusal(Cause.REGION_FULL, 0x32, 0x33, 0x34, 0x35));
            progress.ledgerChanged = true;
            counters.settle(progress);
            counters.setFullRing(0x25);
            counters.problem().set("halt");
            leaveSleeperBit(counters.signal());
        }

        assertThat(dump("counters")).isEqualTo("""
                4096 bytes
                0 52444d4f434e5452
                8 0100000000000000
                16 0900000000000000
                24 %016x
                32 5100000000000000
                40 5200000000000000
                64 0200000001000000
                72 3412000000000000
                80 0100000001000000
                88 0100000003000000
                128 1100000000000000
                136 1200000000000000
                144 1300000000000000
                152 1400000000000000
                160 1500000000000000
                256 2100000000000000
                264 2200000000000000
                272 2300000000000000
                280 2400000000000000
                288 0100000000000000
                296 2500000000000000
                320 4100000000000000
                328 4200000000000000
                336 4300000000000000
                384 0100000000000000
                2048 0100000031000000
                2056 0000000031000000
                2064 0000000001000000
                2072 0000000001050000
                2080 3200000033000000
                2088 0000000034000000
                2096 0000000035000000
                3072 0400000068616c74
                """, Long.reverseBytes(Boot.id()));
    }

    @Test
    void aRingKeepsItsLayout() throws IOException {
        target.createRegion("first", 8, RegionShape.Kind.PLAIN, null);
        StoredRegion stored = target.createRegion("r", 527, RegionShape.Kind.RING, null);
        try (Arena arena = Arena.ofConfined();
                RingFile ring = new RingFile(stored);
                RingFile.Lock _ = ring.lockAsReader()) {
            MemorySegment bytes = stored.map(arena);
            bytes.set(I64, RingLayout.DATA + 0xf8, RingLayout.SKIP);
            bytes.set(I64, RingLayout.DATA, RingLayout.frame(0x0102, 3));
            bytes.setString(RingLayout.DATA + RingLayout.FRAME_BYTES, "abc");
            bytes.set(I64, RingLayout.CLAIM, 0x120);
            bytes.set(I64, RingLayout.TAIL, 0x110);
            ring.setHead(0xf8);
            ring.setDropped();
            leaveSleeperBit(ring.signal());

            assertThat(new RingWatcher(ring).next()).isInstanceOfSatisfying(RingWatcher.Copy.class, copy -> {
                assertThat(List.of(copy.position(), copy.endpoint())).containsExactly(0x110L, 0x0102L);
                assertThat(copy.payload()).containsExactly('a', 'b', 'c');
            });
        }

        assertThat(dump("targets/t/regions/r.2"))
                .isEqualTo("""
                527 bytes
                0 52444d4f52494e47
                8 0100000000000000
                16 0001000000000000
                24 0200000000000000
                32 0100000000000000
                40 %016x
                64 1001000000000000
                72 2001000000000000
                128 f800000000000000
                192 0100000000000000
                256 0300000201000000
                264 6162630000000000
                504 ffffffffffffffff
                """, Long.reverseBytes(ProcessHandle.current().pid()));
    }

    @Test
    void theGapsKeepTheirLayout() throws IOException {
        Gaps.Gap gap = new Gaps.Gap(0x11, 0x12, 0x13, 0x14, 0x15, 0x18, "lost");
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
        List<CatalogueLog.Entry> entries = List.of(
                new CatalogueLog.Entry(
                        new StoredRegion(
                                "own", new RegionShape(1, 4096, RegionShape.Kind.PLAIN), log.ownFile("own", 1), false),
                        false),
                new CatalogueLog.Entry(
                        new StoredRegion(
                                "r", new RegionShape(2, 1L << 32, RegionShape.Kind.RING), Path.of("/a/b"), true),
                        true));

        long end = log.write(log.write(16, entries.get(0)), entries.get(1));

        assertThat(HexFormat.of().formatHex(Files.readAllBytes(path.resolve("targets/t/catalogue"))))
                .isEqualTo("""
                        52444d4f4341544c 01000000 00000000
                        b1de7de8 0300 0000 01000000 0100 0000 0010000000000000 6f776e
                        2de7bca7 0100 0400 02000000 0200 0100 0000000001000000 72 2f612f62
                        """.replaceAll("\\s", ""));
        List<CatalogueLog.Entry> read = new ArrayList<>();
        log.read(16, end, read::add);
        assertThat(read).isEqualTo(entries);
        assertThat(log.ownFile("own", 1)).isEqualTo(path.resolve("targets/t/regions/own.1"));
    }

    @Test
    void aWritersLockIsTheSameInEveryVersion() {
        assertThat(target.endpoint("sensor").writerLock()).isEqualTo(3647068541861754010L);
    }

    @ParameterizedTest
    @CsvSource({
        "bells, bells file",
        "targets/t/control, control file",
        "targets/t/catalogue, catalogue",
        "targets/t/gaps, gaps file",
        "targets/t/endpoints/e/counters, counters file"
    })
    void aNewerVersionOrAForeignFileIsRefusedByName(String name, String format) throws IOException {
        target.createRegion("r", 8, RegionShape.Kind.PLAIN, null);
        target.endpoint("e").lockAsWriter(false).close();
        target.gaps().add(Gaps.Gap.told("lost"));
        Path file = path.resolve(name).toRealPath();

        overwrite(file, 8, 2);
        assertThatIOException()
                .isThrownBy(this::openEverything)
                .withMessage(file + " has version 2 of the " + format + " format, and this rdmo reads version 1");
        overwrite(file, 0, 'X');
        assertThatIOException()
                .isThrownBy(this::openEverything)
                .withMessage(file + " is damaged, or is not an rdmo " + format);
    }

    @Test
    void anEntryThatADeadClientNeverCountedLeavesNoTrace() throws IOException {
        CatalogueLog log = new CatalogueLog(path.resolve("targets/t"));
        Path orphan = Files.writeString(log.ownFile("r", 1), "of another size");
        log.write(
                16,
                new CatalogueLog.Entry(
                        new StoredRegion("r", new RegionShape(1, 15, RegionShape.Kind.PLAIN), orphan, false), false));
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
