package io.rdmo.internal.link;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PagedBufferTest {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final PagedBuffer buffer = new PagedBuffer();

    @Test
    void growingAndShrinkingWithinALinksOwnBytesClosesNoArena() {
        buffer.ensure(2000);
        buffer.segment().set(JAVA_LONG, 1504, 42);
        MemorySegment.Scope first = buffer.segment().scope();
        for (int needed = 4096; needed <= ReceiveSpace.OWN_BYTES; needed *= 2) {
            buffer.ensure(needed);
        }
        buffer.shrink(1504, Long.BYTES);
        buffer.ensure(ReceiveSpace.OWN_BYTES);

        assertThat(buffer.segment().get(JAVA_LONG, 0)).isEqualTo(42);
        assertThat(first.isAlive()).isTrue();
    }

    @Test
    void shrinkingGivesThePagesBack() {
        buffer.ensure(MIB);
        buffer.segment().fill((byte) -1);
        buffer.shrink(0, Long.BYTES);
        assertThat(buffer.capacity()).isEqualTo(1024);
        buffer.ensure(MIB);

        assertThat(buffer.segment().get(JAVA_LONG, 0)).isEqualTo(-1);
        assertThat(buffer.segment().asSlice(64 << 10).toArray(JAVA_LONG)).containsOnly(0);
    }

    @Test
    void outgrowingTheReservationKeepsTheBytesAndFreesIt() {
        buffer.ensure(MIB);
        MemorySegment outgrown = buffer.segment();
        outgrown.set(JAVA_LONG, MIB - Long.BYTES, 42);
        buffer.resize(9 * MIB, MIB - Long.BYTES, Long.BYTES);

        assertThat(buffer.segment().get(JAVA_LONG, 0)).isEqualTo(42);
        assertThat(buffer.capacity()).isEqualTo(9 * MIB);
        assertThat(outgrown.scope().isAlive()).isFalse();
    }

    @Test
    void everyUseAfterClosingThrows() {
        buffer.ensure(MIB);
        MemorySegment segment = buffer.segment();
        buffer.close();

        assertThatIllegalStateException().isThrownBy(() -> segment.get(JAVA_LONG, 0));
        assertThatIllegalStateException().isThrownBy(() -> buffer.ensure(1));
    }
}
