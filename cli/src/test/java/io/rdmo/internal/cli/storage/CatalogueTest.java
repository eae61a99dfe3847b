package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Rdmo;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.internal.cli.Commands;
import io.rdmo.internal.store.Catalogue;
import io.rdmo.internal.store.CatalogueEditor;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.testing.Replays;
import io.rdmo.testing.Stored;
import io.rdmo.testing.WorkerSandbox;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Thousands of regions that come and go. The directory is in memory, where forcing each change costs nothing. */
class CatalogueTest {
    /** The catalogue is compacted after this many regions were made and dropped, and remembers twice as many. */
    private static final int ROUND = 2048;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private Rdmo rdmo;
    private Target target;
    private long newestGeneration;

    @BeforeEach
    void openTarget() throws IOException {
        Path inMemory = Files.createTempDirectory(Path.of("/dev/shm"), "rdmo-test-");
        sandbox.own(() -> Disk.deleteTree(inMemory));
        Files.createSymbolicLink(sandbox.directory(), inMemory);
        rdmo = sandbox.open();
        target = rdmo.target("default");
    }

    private Path path(String inTarget) {
        return sandbox.directory().resolve("targets/default").resolve(inTarget);
    }

    private void churn(int regions) {
        for (int i = 0; i < regions; i++) {
            Region region = target.create("r" + (newestGeneration + 100_000), 8);
            assertThat(region.generation()).isGreaterThan(newestGeneration);
            newestGeneration = region.generation();
            target.dropRegion(region.name(), PATIENCE);
        }
    }

    private long storedBytes() throws IOException {
        long bytes = Files.size(path("catalogue"));
        for (Path file : Disk.list(path("dropped"))) {
            bytes += Files.size(file);
        }
        return bytes;
    }

    @Tag("slow")
    @Test
    void regionsThatComeAndGoTakeNoMoreDiskAndDisturbNoReader() throws Exception {
        Region kept = target.create("kept", 8);
        Catalogue elsewhere = sandbox.store().target("default").catalogue();
        AtomicBoolean isDone = new AtomicBoolean();
        FutureTask<Integer> reader = new FutureTask<>(() -> {
            int looks = 0;
            for (; !isDone.get(); looks++) {
                assertThat(elsewhere.list()).hasSizeBetween(1, 2).first().returns("kept", StoredRegion::name);
            }
            return looks;
        });
        Thread.ofPlatform().start(reader);
        try {
            churn(3 * ROUND);
            long early = storedBytes();
            churn(3 * ROUND);

            assertThat(storedBytes()).isEqualTo(early).isLessThan(300_000);
        } finally {
            isDone.set(true);
        }
        assertThat(reader.get()).isPositive();
        assertThat(target.regions()).containsExactly(kept);
        assertThat(Disk.list(path("regions"))).hasSize(1);
    }

    @Tag("slow")
    @Test
    void historyExportsAndRefusalsKnowARegionThatWasDroppedLongAgo() throws IOException {
        Endpoint out = target.endpoint("e");
        Endpoint refused = target.endpoint("refused");
        Region old = target.create("old", 8);
        Region misused = target.create("misused", 16);
        sandbox.startWorker();
        out.add(old, 0, 1);
        out.flush(PATIENCE);
        refused.append(misused.pointer(0, misused).slice(8, 1), new byte[2]);
        eventually()
                .until(() -> Commands.run(sandbox.directory(), "status").out().contains("REGION_FULL"));
        sandbox.stopWorker();
        target.dropRegion("old", PATIENCE);
        target.dropRegion("misused", PATIENCE);
        target.create("old", 8);
        churn(3 * ROUND + 1);
        assertThat(Files.readString(path("catalogue"), ISO_8859_1)).containsOnlyOnce("old");

        Path export = sandbox.file("export");
        assertThat(Commands.run(sandbox.directory(), "export", export.toString())
                        .status())
                .isZero();
        for (Path directory : List.of(sandbox.directory(), export)) {
            assertThat(Commands.run(directory, "inspect", "--region", "old").out())
                    .contains("old@0");
            Replays.assertMatch(directory, "default");
        }
        try (Rdmo copy = Rdmo.open(export)) {
            assertThat(copy.target("default").create("new", 8).generation()).isGreaterThan(newestGeneration);
        }
        sandbox.startWorker(Worker.builder().retainBytes(0));
        out.add(old, 0, 1);
        assertThatThrownBy(() -> out.flush(PATIENCE))
                .isInstanceOf(RefusedException.class)
                .hasMessageEndingWith("STALE_REGION: region old was dropped long ago; look it up anew");

        Scatter block = new Scatter().put(target.create("blocks", 1 << 20), 0, new byte[1 << 20]);
        eventually().until(() -> {
            out.scatter(block);
            out.flush(PATIENCE);
            return Disk.list(path("dropped")).isEmpty();
        });
        assertThatThrownBy(() -> refused.flush(PATIENCE)).hasMessageEndingWith("slice of misused");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMakerThatDiesInTheMiddleOfACompactionLosesNothing(boolean replacedTheCatalogue) throws IOException {
        Region first = target.create("first", 8);
        try (Endpoint out = target.endpoint("e")) {
            out.add(first, 0, 1);
        }
        target.dropRegion("first", PATIENCE);
        churn(3 * ROUND - 1);
        byte[] control = Files.readAllBytes(path("control"));
        byte[] catalogue = Files.readAllBytes(path("catalogue"));
        target.create("uncounted", 8);
        assertThat(path("dropped")).isNotEmptyDirectory();
        rdmo.close();

        Files.write(path("control"), control, WRITE);
        if (replacedTheCatalogue) {
            // The maker never got as far as to seal its entry.
            int entryEnd = Files.readString(path("catalogue"), ISO_8859_1).indexOf("uncounted") + "uncounted".length();
            Stored.write(path("catalogue"), entryEnd, new byte[Long.BYTES]);
        } else {
            Files.write(path("catalogue"), catalogue);
        }

        target = sandbox.open().target("default");
        assertThat(target.regions()).isEmpty();
        churn(2);
        assertThat(Disk.list(path("dropped"))).hasSize(1);
        assertThat(sandbox.store().target("default").catalogue().nameOf(1)).isEqualTo("first");
    }

    @Tag("slow")
    @Test
    void aCatalogueOfVersionOneIsWrittenOnAndThenCompacted() throws IOException {
        Region kept = target.create("kept", 8);
        rdmo.close();
        byte[] stored = Files.readAllBytes(path("catalogue"));
        int entryBytes = 24 + "kept".length();
        byte[] versionOne = ByteBuffer.allocate(16 + entryBytes)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(stored, 0, 8)
                .putLong(1)
                .put(stored, 56, entryBytes)
                .array();
        Files.write(path("catalogue"), versionOne);
        Files.delete(path("region-count"));
        try (Directory observed = Directory.observe(sandbox.directory())) {
            assertThat(observed.target("default").catalogue().find("kept")).isPresent();
        }

        target = sandbox.open().target("default");
        churn(10);
        assertThat(Files.readAllBytes(path("catalogue"))).startsWith(versionOne);
        churn(ROUND);

        assertThat(Files.readAllBytes(path("catalogue"))[8]).isEqualTo((byte) 2);
        assertThat(target.regions()).containsExactly(kept);
    }

    @Tag("slow")
    @Test
    void aDirectoryTakesItsLimitOfRegionsWhicheverTargetsHaveThem() throws IOException {
        for (int i = 0; i < Catalogue.MAX_REGIONS_IN_DIRECTORY; i++) {
            rdmo.target("t" + i % 4).create("r" + i, 8);
        }
        // As in a directory of the first release.
        Files.delete(sandbox.directory().resolve("targets/t3/region-count"));

        assertFull("more");
        assertThat(rdmo.target("t0").create("r0", 8).generation()).isEqualTo(1);
        rdmo.target("t0").dropRegion("r0", PATIENCE);
        target.create("more", 8);
        assertFull("yet-more");

        rdmo.dropTarget("t1", PATIENCE);
        Disk.deleteTree(sandbox.directory().resolve("targets/t2"));
        for (int i = 0; i < Catalogue.MAX_REGIONS_IN_DIRECTORY / 2; i++) {
            rdmo.target("t" + i % 2).create("again" + i, 8);
        }
        assertFull("yet-more");
    }

    private void assertFull(String region) {
        assertThatThrownBy(() -> target.create(region, 8))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("have 8192 regions, and the limit is 8192");
    }

    @Test
    void aClientThatStopsWhileItMakesARegionHoldsUpNoOtherTargetAndNoLookup() throws IOException {
        Region made = target.create("made", 8);
        Region isChosen = target.create("placed", 8, sandbox.file("a.region"));

        try (CatalogueEditor _ = sandbox.store().target("default").catalogue().edit()) {
            assertThat(target.create("made", 8)).isEqualTo(made).isEqualTo(target.region("made"));
            assertThat(target.create("placed", 8, sandbox.file("a.region"))).isEqualTo(isChosen);
            Target other = rdmo.target("other");
            other.create("own", 8);
            other.createRing("ring", 512, sandbox.file("b.region"));
            other.dropRegion("ring", PATIENCE);
            assertThat(other.regions()).extracting(Region::name).containsExactly("own");
        }
    }

    @Test
    void ofTargetsThatWantOneFileAtOnceOneGetsIt() throws Exception {
        for (int round = 0; round < 40; round++) {
            Path file = sandbox.file(round + ".region");
            Path alias = round % 2 == 0
                    ? file
                    : Files.createLink(sandbox.file(round + "-link.region"), Files.write(file, new byte[8]));
            String name = "r" + round;
            CyclicBarrier start = new CyclicBarrier(2);
            List<Region> made = new ArrayList<>();
            List<FutureTask<List<Region>>> makers = new ArrayList<>();
            for (Path chosen : List.of(file, alias)) {
                Target own = rdmo.target("t" + makers.size());
                makers.add(new FutureTask<>(() -> {
                    start.await();
                    try {
                        return List.of(own.create(name, 8, chosen));
                    } catch (IllegalArgumentException taken) {
                        assertThat(taken).hasMessageContaining("already backs region " + name);
                        return List.of();
                    }
                }));
                Thread.ofPlatform().start(makers.getLast());
            }
            for (FutureTask<List<Region>> maker : makers) {
                made.addAll(maker.get());
            }
            assertThat(made).hasSize(1);
        }
    }
}
