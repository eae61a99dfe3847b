package io.rdmo.internal.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegistrationTest extends Network {
    private long key(Node node, MemorySegment memory) throws FabricException {
        try (Registration registration = node.adapter.register(memory, Access.REMOTE_READ)) {
            return registration.key();
        }
    }

    private boolean canRead(Registration source) throws FabricException {
        try (Registration into = near.adapter.register(arena.allocate(8), Access.LOCAL)) {
            return run(near, token -> near.adapter.read(toFar, into, 0, source.remoteAddress(), source.key(), 8, token))
                    && into.bytes().mismatch(source.bytes().asSlice(0, 8)) < 0;
        }
    }

    @Test
    void eachTransferGetsARandomKeyOfItsOwn() throws IOException {
        assumeTrue(far.adapter.limits().secretKeys());
        MemorySegment memory = filled(64);
        List<Long> keys = new ArrayList<>();
        for (int i = 0; i < 64; i++) {
            keys.add(key(far, memory));
        }
        assertThat(keys).doesNotHaveDuplicates();
        assertThat(keys.stream().reduce(0L, (a, b) -> a | b)).isEqualTo(-1);
    }

    @Test
    void operandsInsideAKeptSpanShareItsRegistration() throws IOException {
        MemorySegment memory = filled(4096);
        far.adapter.keep(memory, Access.REMOTE_READ);
        long first = key(far, memory.asSlice(0, 8));
        Registration last = far.adapter.register(memory.asSlice(4088), Access.REMOTE_READ);
        assertThat(last.key()).isEqualTo(first);
        assertThat(canRead(last)).isTrue();
    }

    @Test
    void aSpanThatDoesNotContainTheOperandOrGrantsOtherRightsIsIgnored() throws IOException {
        MemorySegment memory = filled(4096);
        MemorySegment span = memory.asSlice(1024, 1024);
        far.adapter.keep(span, Access.REMOTE_READ_WRITE);
        long kept = far.adapter.register(span, Access.REMOTE_READ_WRITE).key();
        for (long offset : new long[] {0, 1023, 2041, 2048}) {
            Registration outside = far.adapter.register(memory.asSlice(offset, 8), Access.REMOTE_READ_WRITE);
            assertThat(outside.key()).isNotEqualTo(kept);
            assertThat(canRead(outside)).isTrue();
        }
        assertThat(key(far, span)).isNotEqualTo(kept);
    }

    @Test
    void closingASpanInvalidatesItsKeyAndItsOperands() throws IOException {
        MemorySegment memory = filled(4096);
        CachedSpan span = far.adapter.keep(memory, Access.REMOTE_READ);
        Registration operand = far.adapter.register(memory.asSlice(8, 8), Access.REMOTE_READ);
        span.close();
        span.close();
        assertThat(operand.isValid()).isFalse();
        assertThat(canRead(operand)).isFalse();
        operand.close();
        assertThat(key(far, memory)).isNotEqualTo(key(far, memory));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theLeastRecentlyUsedSpanMakesRoom(boolean byCount) throws IOException {
        Node node = byCount ? openKeeping(2, 1 << 20) : openKeeping(10, 128);
        List<MemorySegment> spans = List.of(filled(64), filled(64), filled(64));
        spans.forEach(span -> node.adapter.keep(span, Access.REMOTE_READ));
        long first = key(node, spans.get(0));
        long second = key(node, spans.get(1));
        assertThat(key(node, spans.get(0))).isEqualTo(first);
        assertThat(key(node, spans.get(2))).isEqualTo(key(node, spans.get(2)));
        assertThat(key(node, spans.get(0))).isEqualTo(first);
        assertThat(key(node, spans.get(1))).isNotEqualTo(second);
    }

    @Test
    void aSpanInUseIsNotEvictedAndOthersAreRegisteredPerTransfer() throws IOException {
        Node node = openKeeping(1, 1 << 20);
        MemorySegment busy = filled(64);
        MemorySegment other = filled(64);
        node.adapter.keep(busy, Access.REMOTE_READ);
        node.adapter.keep(other, Access.REMOTE_READ);
        Registration held = node.adapter.register(busy, Access.REMOTE_READ);
        assertThat(key(node, other)).isNotEqualTo(key(node, other));
        assertThat(held.isValid()).isTrue();
    }

    @Test
    void aSpanFreedWithoutClosingIsNotUsedForWhatComesAtItsAddress() throws IOException {
        MemorySegment memory = filled(64);
        Registration stale;
        try (Arena brief = Arena.ofConfined()) {
            MemorySegment view = memory.reinterpret(brief, null);
            far.adapter.keep(view, Access.REMOTE_READ);
            stale = far.adapter.register(view, Access.REMOTE_READ);
        }
        assertThatThrownBy(() -> far.adapter.write(far.insert(near), stale, 0, 0, 0, 8, 1))
                .hasMessageContaining("freed");
        assertThat(key(far, memory)).isNotEqualTo(stale.key());
        assertThat(stale.isValid()).isFalse();
    }

    @Test
    void memoryInFlightCannotBeDeregistered() throws IOException {
        MemorySegment memory = filled(64);
        CachedSpan span = near.adapter.keep(memory, Access.LOCAL);
        Registration source = near.adapter.register(memory, Access.LOCAL);
        Registration target = far.adapter.register(arena.allocate(64), Access.REMOTE_READ_WRITE);
        long write =
                start(token -> near.adapter.write(toFar, source, 0, target.remoteAddress(), target.key(), 64, token));
        assertThatThrownBy(source::close).hasMessageContaining("in flight");
        assertThatThrownBy(span::close).hasMessageContaining("in flight");
        until(() -> near.completed.contains(write));
        source.close();
        span.close();
    }

    @Test
    void heapEmptyAndReadOnlyMemoryAreRefusedWhereTheyCannotServe() {
        assertThatThrownBy(() -> far.adapter.register(MemorySegment.ofArray(new byte[8]), Access.LOCAL))
                .hasMessageContaining("native");
        assertThatThrownBy(() -> far.adapter.keep(arena.allocate(0), Access.LOCAL))
                .hasMessageContaining("one byte");
        assertThatThrownBy(() -> far.adapter.register(filled(8).asReadOnly(), Access.REMOTE_READ_WRITE))
                .hasMessageContaining("read-only");
    }
}
