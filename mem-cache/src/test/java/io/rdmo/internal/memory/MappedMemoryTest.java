package io.rdmo.internal.memory;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MappedMemoryTest {
    private static final int SAME_SLOT = 1 + RegionShape.SLOTS;

    private final MappedMemory memory = new MappedMemory((_, _) -> {});
    private final MemorySegment bytes = Arena.ofAuto().allocate(16, Long.BYTES);
    private final MemorySegment source = MemorySegment.ofArray(new byte[] {9, 8, 7});

    MappedMemoryTest() {
        memory.attach(1, bytes);
    }

    @Test
    void eachTransferIsDoneWhenItsCallReturnsAndWordsAreLittleEndian() {
        memory.write(1, 1, source, 1, 2);
        memory.publish(1, 8, 0x0102);
        List<Long> arrived = new ArrayList<>();
        memory.fetch(1, 0, 5, (_, _, ticket, value) -> arrived.addAll(List.of(ticket, value)));

        assertThat(HexFormat.of().formatHex(bytes.toArray(I8))).isEqualTo("0008070000000000" + "0201000000000000");
        assertThat(arrived).containsExactly(5L, 0x070800L);
    }

    @Test
    void aForceReachesAMappedFileAndPassesOverAllElse(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("region");
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
            memory.attach(2, channel.map(FileChannel.MapMode.READ_WRITE, 0, 3, arena));
            memory.write(2, 0, source, 0, 3);
            IntStream.of(1, 2, 3).forEach(memory::force);
        }
        assertThat(file).hasBinaryContent(new byte[] {9, 8, 7});
        // No test can watch the disk, but a force that reaches the mapping finds it closed.
        assertThatIllegalStateException().isThrownBy(() -> memory.force(2));
    }

    @Test
    void aDroppedRegionNeverReachesTheOneThatTookItsSlot() {
        memory.detach(1);
        memory.attach(SAME_SLOT, bytes);
        memory.write(1, 0, source, 0, 3);
        memory.publish(1, 8, 1);
        memory.detach(1);
        assertThat(bytes.toArray(I8)).containsOnly(0);
        assertThatIllegalStateException().isThrownBy(() -> memory.fetch(1, 0, 0, (_, _, _, _) -> {}));

        memory.publish(SAME_SLOT, 8, 1);
        assertThat(bytes.get(I64, 8)).isEqualTo(1);
    }
}
