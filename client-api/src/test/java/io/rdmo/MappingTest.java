package io.rdmo;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application maps each region once, and never takes a dropped one's bytes for current. */
class MappingTest extends Fixture {
    private List<String> mappingsOf(String file) throws IOException {
        return sandbox.mappings().stream().filter(line -> line.contains(file)).toList();
    }

    @Test
    void aRegionIsMappedOnceHoweverItIsLookedUp() throws IOException {
        target.createRing("ring", 512);
        List<Object> held = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            Target again = sandbox.open().target("collector");
            List<Region> found = List.of(
                    again.region("table"),
                    again.create("table", 64),
                    again.regions().get(2));
            for (Region region : found) {
                region.counter(0);
                region.read(0, new byte[8]);
                again.region("tails").guard(8).read(region, 0, new byte[8], PATIENCE);
                held.add(region.pointer(0, again.region("log")).bytes());
            }
            held.addAll(List.of(found, again.region("ring").bytes()));
            again.region("ring").reader().close();
        }

        for (String file : List.of("/table.", "/tails.", "/log.", "/ring.", "/control", "/bells")) {
            assertThat(mappingsOf(file)).as(file).hasSize(1);
        }
        assertThat(held).as("still reachable").doesNotContainNull();
    }

    @Test
    void openingAndClosingInALoopMapsARegionOnceAndLeavesItReadable() throws IOException {
        table.pointer(0, log).set(7);
        rdmo.close();
        assertThat(mappingsOf("/table.")).isEmpty();
        List<MemorySegment> held = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            try (Rdmo again = Rdmo.open(sandbox.directory())) {
                held.add(again.target("collector").region("table").bytes());
            }
        }

        assertThat(table.counter(0)).isEqualTo(7);
        assertThat(mappingsOf("/table.")).hasSize(1);
        assertThat(held).allMatch(bytes -> bytes.get(JAVA_LONG, 0) == 7 && bytes.isMapped());
    }

    @Test
    void aDropUnmapsARegionAtOnceThoughItsObjectsAreHeld() throws Exception {
        table.counter(0);
        tails.counter(0);

        target.dropRegion("table", PATIENCE);
        assertThat(mappingsOf("/table.")).isEmpty();

        sandbox.store().target("collector").regionDrops().drop("tails", PATIENCE);
        log.counter(0);
        assertThat(mappingsOf("/tails.")).isEmpty();
    }

    @Test
    void aDropFreesTheDiskBeforeItWaitsForAWorkerThatHasHalted() throws Exception {
        FutureTask<Boolean> drop;
        try (LockFile _ = sandbox.store().lockAsWorker()) {
            sandbox.store().target("collector").control().haltReason().set("No space left on device");
            drop = onAnotherThread(() -> {
                target.dropRegion("table", PATIENCE.multipliedBy(2));
                return true;
            });

            eventually().until(() -> Files.notExists(table.path().orElseThrow()));
            assertThat(drop).isNotDone();
        }
        assertThat(drop.get()).isTrue();
    }

    @Tag("slow")
    @Test
    void aSegmentOutlivesItsRegionWhileThoseThatNobodyHoldsGiveTheirDiskBack() throws IOException {
        MemorySegment held = table.bytes().asSlice(8);
        held.set(JAVA_LONG, 0, 7);
        target.dropRegion("table", PATIENCE);
        List<Region> regions = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            regions.add(target.create("large", 2L << 30));
            regions.getLast().bytes().set(JAVA_LONG, 0, i);
            target.dropRegion("large", PATIENCE);
        }

        eventually().until(() -> mappingsOf("/large.").isEmpty());
        assertThat(held.get(JAVA_LONG, 0)).isEqualTo(7);
        assertThat(regions).as("still reachable").doesNotContainNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"dropped", "made again", "placed", "target"})
    void everyReadOfADroppedRegionThrows(String how) throws Exception {
        Region row =
                how.equals("placed") ? target.create("row", 64, sandbox.file("row.region")) : target.create("row", 64);
        Pointer pointer = row.pointer(0, log);
        Guard inside = row.guard(8);
        Guard outside = tails.guard(8);
        List<Executable> reads = List.of(
                () -> row.counter(0),
                () -> row.read(0, new byte[8]),
                pointer::value,
                () -> pointer.set(0),
                () -> inside.read(table, 0, new byte[8], PATIENCE),
                () -> outside.read(row, 0, new byte[8], PATIENCE));
        assertThat(pointer.value()).isZero();
        FutureTask<RejectedException> sleeper =
                onAnotherThread(() -> assertThrows(RejectedException.class, () -> pointer.await(0, PATIENCE)));

        // As another process would.
        if (how.equals("target")) {
            out.close();
            sandbox.store().dropTarget("collector", false, PATIENCE);
        } else {
            sandbox.store().target("collector").regionDrops().drop("row", PATIENCE);
        }
        assertThat(sleeper.get().status()).isEqualTo(Status.UNKNOWN_REGION);
        if (how.equals("made again")) {
            target.create("row", 64).counter(0);
        }

        Status status = how.equals("made again") ? Status.STALE_REGION : Status.UNKNOWN_REGION;
        assertThat(reads)
                .allSatisfy(read -> assertThat(
                                assertThrows(RejectedException.class, read).status())
                        .isEqualTo(status));
        assertThatThrownBy(row::bytes).isInstanceOf(UnavailableException.class).hasMessageContaining("was dropped");
    }

    @Tag("slow")
    @Test
    void aReaderThatRacesWithNewMappingsAndDropsGetsItsRegionsBytesOrTheDrop() throws Exception {
        AtomicReference<Region> newest = new AtomicReference<>(table);
        table.pointer(0, log).set(table.generation());
        FutureTask<Integer> reader = onAnotherThread(() -> {
            int reads = 0;
            byte[] row = new byte[8];
            for (Region region; (region = newest.get()) != null; ) {
                try {
                    assertThat(region.counter(0)).isEqualTo(region.generation());
                    region.guard(8).read(region, 0, row, PATIENCE);
                    assertThat(row).isEqualTo(word(region.generation()));
                    reads++;
                } catch (RejectedException dropped) {
                    assertThat(dropped).hasMessageContaining("was dropped");
                }
            }
            return reads;
        });
        try {
            for (int i = 0; i < 100; i++) {
                Region region = target.create("raced", 16);
                region.pointer(0, log).set(region.generation());
                newest.set(region);
                if (i % 2 == 0) {
                    region.bytes();
                }
                target.dropRegion("raced", PATIENCE);
            }
        } finally {
            newest.set(null);
        }
        assertThat(reader.get()).isPositive();
    }

    @Test
    void aLookupFindsTheFileThatTheOwnerHasPutInPlaceOfTheMappedOne() throws IOException {
        assertThat(tails.counter(0)).isZero();
        byte[] mended = new byte[4096];
        mended[0] = 9;

        Files.move(Files.write(sandbox.file("mended"), mended), tails.path().orElseThrow(), REPLACE_EXISTING);

        assertThat(target.region("tails").counter(0)).isEqualTo(9);
        assertThat(tails.counter(0)).isEqualTo(9);
    }
}
