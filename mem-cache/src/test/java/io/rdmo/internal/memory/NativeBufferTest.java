package io.rdmo.internal.memory;

import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class NativeBufferTest {
    private static final byte[] BYTES = {1, 2, 3, 4, 5, 6, 7, 8};

    private final NativeBuffer buffer = new NativeBuffer();

    @Test
    void growingKeepsTheBytesAndFreesTheOutgrownBlocks() {
        buffer.ensure(2000);
        buffer.view().put(1500, BYTES, 0, 8);
        MemorySegment small = buffer.segment();
        buffer.ensure(1 << 20);
        MemorySegment large = buffer.segment();

        buffer.ensure(2 << 20);

        assertThat(buffer.segment().asSlice(1500, 8).toArray(I8)).isEqualTo(BYTES);
        assertThat(small.scope().isAlive()).isFalse();
        assertThat(large.scope().isAlive()).isFalse();
        buffer.close();
    }

    @Test
    void shrinkingKeepsOneRangeAndFreesTheRest() {
        buffer.ensure(1 << 20);
        buffer.view().put(500_000, BYTES, 0, 8);
        MemorySegment large = buffer.segment();

        buffer.shrink(500_000, 8);

        assertThat(buffer.capacity()).isEqualTo(1024);
        assertThat(buffer.segment().asSlice(0, 8).toArray(I8)).isEqualTo(BYTES);
        assertThat(large.scope().isAlive()).isFalse();
    }

    @Test
    void everyUseAfterClosingThrows() {
        buffer.ensure(1 << 20);
        MemorySegment segment = buffer.segment();
        ByteBuffer view = buffer.view();

        buffer.close();
        buffer.close();

        assertThatIllegalStateException().isThrownBy(() -> segment.get(I8, 0));
        assertThatIllegalStateException().isThrownBy(() -> view.get(0));
        assertThatIllegalStateException().isThrownBy(() -> buffer.ensure(1));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> buffer.view().put(0, BYTES, 0, 8));
    }
}
