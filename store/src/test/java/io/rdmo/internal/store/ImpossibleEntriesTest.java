package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.memory.RegionShape;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that pass their checksums, and hold what rdmo never writes. */
class ImpossibleEntriesTest {
    @TempDir
    Path directory;

    private Path gaps(Gap gap) throws IOException {
        Path file = directory.resolve("gaps");
        new GapFile(file).add(gap);
        return file;
    }

    private Path catalogue() throws IOException {
        CatalogueLog log = new CatalogueLog(directory);
        log.make();
        RegionShape shape = new RegionShape(1, 64, RegionShape.Kind.PLAIN);
        CatalogueEntry entry = new CatalogueEntry(new StoredRegion("ab", shape, Path.of("/c"), true), false);
        log.append(log.read(null, Format.HEADER_BYTES).end(), entry, 0);
        return directory.resolve("catalogue");
    }

    /** Mends the checksum at that offset, which covers all the bytes after it. */
    private static void rewrite(Path file, byte[] bytes, int checksum) throws IOException {
        int checked = checksum + Integer.BYTES;
        CRC32C crc = new CRC32C();
        crc.update(bytes, checked, bytes.length - checked);
        MemorySegment.ofArray(bytes).set(I32, checksum, (int) crc.getValue());
        Files.write(file, bytes);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10})
    void aGapThatIsCutShortIsRefusedWithItsFile(int missingBytes) throws IOException {
        Path file = gaps(Gap.withoutRequests("lost"));
        byte[] bytes = Files.readAllBytes(file);
        rewrite(file, Arrays.copyOf(bytes, bytes.length - missingBytes), Format.HEADER_BYTES);

        assertThatThrownBy(new GapFile(file)::read)
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll(file.toString(), "offset 20");
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 0", "5, 3, 0", "1, 9223372036854775807, 0", "1, 1, -4", "1, 1, 2147483648", "1, 1, 2"})
    void aGapThatNoReaderCouldFollowIsRefusedWithItsFile(long first, long last, long resume) throws IOException {
        Path file = gaps(new Gap(0, first, last, 0, 0, resume, "lost"));

        assertThatThrownBy(new GapFile(file)::read)
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll(file.toString(), "offset 20");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({"generation, 8, 0", "change, 12, 3", "kind, 14, 9", "size, 16, 0", "name, 24, 47", "path, 27, 0"})
    void aRegionWithAnImpossibleFieldIsRefusedWithItsCatalogue(String field, int offset, byte value)
            throws IOException {
        Path file = catalogue();
        byte[] bytes = Files.readAllBytes(file);
        bytes[CatalogueLog.SNAPSHOT_OFFSET + offset] = value;
        rewrite(file, bytes, CatalogueLog.SNAPSHOT_OFFSET);
        int length = Format.HEADER_BYTES + bytes.length - CatalogueLog.SNAPSHOT_OFFSET;

        assertThatThrownBy(() -> new CatalogueLog(directory).read(null, length), field)
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll(file.toString(), "offset 56");
    }
}
