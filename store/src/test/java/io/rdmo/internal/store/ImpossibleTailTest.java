package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A cursor that trusted these would give records that were never pushed. */
class ImpossibleTailTest {
    @ParameterizedTest
    @CsvSource({"0, 264", "0, 4611686018427387904", "9223372036854775792, 9223372036854775800"})
    void noRecordIsReadIfTheTailIsOverALapAwayOrTheRecordEndsPastTheLastPosition(
            long head, long tail, @TempDir Path scratch) throws IOException {
        byte[] file = new byte[RingLayout.MIN_BYTES];
        Path path = Files.write(scratch.resolve("ring"), file);
        StoredRegion region =
                new StoredRegion("events", new RegionShape(1, file.length, RegionShape.Kind.RING), path, false);
        RingHeader.makeOrAdopt(region, 1);
        file = Files.readAllBytes(path);
        MemorySegment bytes = MemorySegment.ofArray(file);
        bytes.set(I64, RingLayout.HEAD, head);
        bytes.set(I64, RingLayout.TAIL, tail);
        for (long offset = RingLayout.DATA; offset < file.length; offset += 16) {
            bytes.set(I64, offset, RingLayout.frame(1, 8));
        }
        Files.write(path, file);

        try (RingFile ring = new RingFile(region)) {
            RingCursor cursor = new RingCursor(ring);
            assertThatIOException().isThrownBy(cursor::next).withMessageContaining("ring events is damaged");
            assertThatIOException().isThrownBy(cursor::next);
            assertThatIOException().isThrownBy(new RingPeeker(ring)::next);
        }
    }
}
