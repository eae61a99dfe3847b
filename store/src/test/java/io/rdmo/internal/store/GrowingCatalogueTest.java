package io.rdmo.internal.store;

import static io.rdmo.internal.memory.RegionShape.Kind.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GrowingCatalogueTest {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private TargetStore target;
    private Catalogue catalogue;
    private Path file;

    @BeforeEach
    void openTarget() throws IOException {
        target = sandbox.store().target("t");
        catalogue = target.catalogue();
        file = sandbox.directory().resolve("targets/t/catalogue");
    }

    private StoredRegion create(long size) throws IOException {
        return target.createRegion("own", size, PLAIN, null);
    }

    private Catalogue reopened() throws IOException {
        return sandbox.store().target("t").catalogue();
    }

    private static void setLength(Path file, long length) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.setLength(length);
        }
    }

    @Test
    void aGrowIsASecondCreatedEntryWhichVersionOneHasToo() throws IOException {
        String header = "52444d4f4341544c 01000000 00000000".replace(" ", "");
        Files.write(file, HexFormat.of().parseHex(header));
        create(4096);

        catalogue.grow("own", 8192);

        assertThat(HexFormat.of().formatHex(Files.readAllBytes(file))).startsWith(header + """
                b1de7de8 0300 0000 01000000 0100 0000 0010000000000000 6f776e
                64d24f7b 0300 0000 01000000 0100 0000 0020000000000000 6f776e
                b9ffffffffffffff
                """.replaceAll("\\s", ""));
        assertThat(reopened().find("own").orElseThrow().size()).isEqualTo(8192);
    }

    @Test
    void aGrowsEventKeepsItsSubject() {
        assertThat(Growth.of(new EventFile.Event(1, 0, 0, EventFile.Kind.GROW, "7 8192 own")))
                .hasValue(new Growth(7, 8192, "own"));
        assertThat(new Growth(7, 8192, "own").subject()).isEqualTo("7 8192 own");
    }

    @Test
    void theSameSizeWritesNothing() throws IOException {
        StoredRegion region = create(64);
        byte[] before = Files.readAllBytes(file);

        assertThat(catalogue.grow("own", 64)).hasValue(region);

        assertThat(file).hasBinaryContent(before);
    }

    @Test
    void aCompactionKeepsTheFirstSizeAndTheLatest() throws IOException {
        create(64);
        catalogue.grow("own", 100);
        catalogue.read(index -> index.entriesSinceSnapshot = Compaction.ENTRIES_BETWEEN);
        StoredRegion grown = catalogue.grow("own", 128).orElseThrow();
        catalogue.read(index -> index.entriesSinceSnapshot = Compaction.ENTRIES_BETWEEN);
        target.createRegion("other", 8, PLAIN, null);

        assertThat(catalogue.log.read(null, 0).restated())
                .extracting(entry -> entry.region().size())
                .containsExactly(64L, 128L);
        Catalogue again = reopened();
        for (long size : new long[] {64, 100, 128}) {
            assertThat(again.create("own", size, PLAIN, null)).isEqualTo(grown);
        }
        for (long size : new long[] {63, 129}) {
            assertThatIllegalArgumentException().isThrownBy(() -> again.create("own", size, PLAIN, null));
        }
    }

    @Test
    void aGrowerThatDiedBeforeItsEntryWasCountedLeavesTheOldSize() throws IOException {
        StoredRegion region = create(64);
        setLength(region.file(), 256);
        catalogue.log.append(catalogue.read(index -> index.end), new CatalogueEntry(region.withSize(256), false), 0);

        assertThat(reopened().list()).containsExactly(region);
        assertThat(target.mappings().of(region).borrow().byteSize()).isEqualTo(64);
        assertThat(catalogue.grow("own", 128)).hasValue(region.withSize(128));
        assertThat(reopened().list()).containsExactly(region.withSize(128));
    }

    @Test
    void aGrowWhoseEntryCannotBeWrittenLeavesTheFileAsItWas() throws IOException {
        StoredRegion region = create(64);
        // The compaction that comes before the entry cannot list the endpoints.
        catalogue.read(index -> index.entriesSinceSnapshot = Compaction.ENTRIES_BETWEEN);
        Files.delete(target.endpoints());
        Files.createFile(target.endpoints());

        assertThatIOException().isThrownBy(() -> catalogue.grow("own", 128));

        assertThat(region.file()).hasSize(64);
        assertThat(catalogue.list()).containsExactly(region);
    }

    @Test
    void aFileThatWasCutOrRemovedIsNotPaddedOver() throws IOException {
        StoredRegion region = create(64);

        setLength(region.file(), 10);
        assertThatIOException().isThrownBy(() -> catalogue.grow("own", 128)).withMessageContaining("has 10 bytes");
        assertThat(region.file()).hasSize(10);

        Files.delete(region.file());
        assertThatIOException().isThrownBy(() -> catalogue.grow("own", 128)).withMessageContaining("is missing");
        assertThat(region.file()).doesNotExist();
    }

    @Test
    void aChosenFileThatItsOwnerHasExtendedLosesNoByte() throws IOException {
        Path chosen = Files.writeString(sandbox.file("chosen.region"), "abcd");
        target.createRegion("chosen", 4, PLAIN, chosen);
        Files.writeString(chosen, "abcdefgh");

        catalogue.grow("chosen", 6);
        catalogue.grow("chosen", 10);

        assertThat(chosen).hasBinaryContent(HexFormat.of().parseHex("61626364656667680000"));
    }

    @Test
    void aViewSaysThatARegionMayHaveGrownOnceItIsOutOfDate() throws IOException {
        int generation = create(64).generation();
        Catalogue.View before = catalogue.view();
        assertThat(before.mayHaveGrown(generation)).isFalse();

        catalogue.grow("own", 128);

        assertThat(before.mayHaveGrown(generation)).isTrue();
        assertThat(catalogue.view().mayHaveGrown(generation)).isFalse();
    }
}
