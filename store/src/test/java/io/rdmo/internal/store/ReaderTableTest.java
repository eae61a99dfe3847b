package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReaderTableTest {
    private static final long FAR = 1L << 40;

    private final MemorySegment header = Arena.ofAuto().allocate(RingLayout.DATA, Long.BYTES);
    private final ReaderTable table = new ReaderTable(header, Arena.ofAuto().allocate(ReaderTable.BYTES, Long.BYTES));

    private long head() {
        return RingLayout.head(Atomics.acquireLong(header, RingLayout.HEAD));
    }

    private void create(String name) {
        header.set(I64, RingLayout.TAIL, FAR);
        table.add(name, false);
        table.placeNewReaders();
    }

    @Test
    void aRingWithNamedReadersHasTheseBytes(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("ring"), new byte[520]);
        StoredRegion region = new StoredRegion("events", new RegionShape(7, 520, RegionShape.Kind.RING), file, false);
        RingHeader.makeOrAdopt(region, 0);
        try (Arena arena = Arena.ofConfined()) {
            region.map(arena).set(I64, RingLayout.TAIL, 32);
            region.map(arena).set(I64, RingLayout.GIVEN, 16);
        }

        NamedReaders.create(region, "a", false);
        NamedReaders.create(region, "bc", true);

        byte[] bytes = Files.readAllBytes(file);
        HexFormat hex = HexFormat.of();
        assertThat(bytes).hasSize(65536 + 8320);
        assertThat(hex.formatHex(bytes, 0, 24)).isEqualTo("52444d4f52494e47" + "0200000002000000" + "0001000000000000");
        assertThat(hex.formatHex(bytes, 56, 64)).isEqualTo("0802000000000000");
        assertThat(hex.formatHex(bytes, 128, 136)).isEqualTo("0500000000000000");
        assertThat(hex.formatHex(bytes, 65536, 65536 + 32))
                .isEqualTo("52444d4f4e414d45" + "0100000000000000" + "0300000000000000" + "0200000000000000");
        assertThat(hex.formatHex(bytes, 65536 + 256, 65536 + 384))
                .isEqualTo("2000000000000000" + "1000000000000000" + "00".repeat(48) + "6263" + "00".repeat(62));
    }

    @Test
    void theHeadReachesReadersThatReleaseAtTheSameMoment() throws Exception {
        create("a");
        create("b");
        int steps = 5000;
        long[] expected = {0};
        CyclicBarrier both = new CyclicBarrier(2, () -> assertThat(head()).isEqualTo(expected[0] += 8));
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<Long>> readers = List.of(0, 1).stream()
                    .map(slot -> threads.submit(() -> {
                        for (long step = 1; step <= steps; step++) {
                            table.setPosition(slot, 8 * step);
                            table.reclaim(8 * step);
                            both.await();
                        }
                        return head();
                    }))
                    .toList();
            for (Future<Long> reader : readers) {
                assertThat(reader.get()).isEqualTo(8L * steps);
            }
        }
    }

    @Test
    void theHeadNeverPassesAReaderThatIsCreatedWhileAnotherReleases() {
        create("streaming");
        CompletableFuture<Void> creator = CompletableFuture.runAsync(
                () -> {
                    for (int round = 0; round < 20_000; round++) {
                        create("passing");
                        long start = Atomics.acquireLong(table.slot(1), ReaderTable.POSITION);
                        for (int look = 0; look < 20; look++) {
                            assertThat(head()).isLessThanOrEqualTo(start);
                        }
                        table.remove(1);
                    }
                },
                task -> Thread.ofPlatform().start(task));
        long position = 0;
        while (!creator.isDone()) {
            table.setPosition(0, position += 8);
            table.reclaim(position);
        }
        creator.join();

        table.reclaim();
        assertThat(head()).isEqualTo(position);
    }
}
