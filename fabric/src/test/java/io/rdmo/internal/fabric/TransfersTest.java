package io.rdmo.internal.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.fabric.Abi.FiDomainAttr;
import io.rdmo.internal.fabric.Abi.FiEpAttr;
import io.rdmo.internal.fabric.Abi.FiInfo;
import io.rdmo.internal.fabric.Abi.FiTxAttr;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransfersTest extends Network {
    @Test
    void aCompletedWriteIsInThePeersMemory() throws IOException {
        int length = 1 << 20;
        Registration target = far.adapter.register(arena.allocate(length + 16), Access.REMOTE_READ_WRITE);
        Registration source = near.adapter.register(filled(length).asReadOnly(), Access.LOCAL);
        long at = target.remoteAddress() + 8;
        assertThat(run(near, token -> near.adapter.write(toFar, source, 0, at, target.key(), length, token)))
                .isTrue();
        assertThat(bytes(target.bytes()))
                .isEqualTo(
                        ByteBuffer.allocate(length + 16).put(8, pattern(length)).array());
    }

    @Test
    void aWriteDoesNotCompleteBeforeThePeerHasTakenIt() throws IOException {
        assumeTcp();
        reach(near, toFar, far);
        Registration target = far.adapter.register(arena.allocate(8), Access.REMOTE_READ_WRITE);
        Registration source = near.adapter.register(filled(8), Access.LOCAL);
        polled.remove(far);
        long write =
                start(token -> near.adapter.write(toFar, source, 0, target.remoteAddress(), target.key(), 8, token));
        run(near, token -> near.trySend(toFar, pattern(8), token));
        assertThat(near.isOver(write)).isFalse();
        polled.add(far);
        until(() -> near.completed.contains(write));
    }

    @Test
    void oneBufferIsScatteredOverManyPlacesInFewOperations() throws IOException {
        Registration target = far.adapter.register(arena.allocate(64 * 128), Access.REMOTE_READ_WRITE);
        byte[] rows = pattern(64 * 64);
        ByteBuffer expected = ByteBuffer.allocate(64 * 128);
        Pieces pieces = near.adapter.newPieces();
        try (Buffer buffer = near.adapter.claim()) {
            buffer.bytes().copyFrom(MemorySegment.ofArray(rows));
            for (int row = 0; row < 64; row++) {
                int offset = (63 - row) * 128;
                expected.put(offset, rows, row * 64, 64);
                pieces.add(target.remoteAddress() + offset, target.key(), 64);
                if (pieces.isFull() || row == 63) {
                    long from = (row + 1) * 64L - pieces.bytes();
                    start(token -> near.adapter.write(toFar, buffer, from, pieces, token));
                    pieces.clear();
                }
            }
        }
        until(() -> near.adapter.freeBuffers() == Node.OPTIONS.transmitBuffers());
        assertThat(near.completed)
                .hasSize(Math.ceilDiv(64, near.adapter.limits().pieces()));
        assertThat(bytes(target.bytes())).isEqualTo(expected.array());
    }

    @Test
    void aReadIntoALongerBufferKeepsItsTailAndIntoAShorterOneFails() throws IOException {
        Registration source = far.adapter.register(filled(100).asReadOnly(), Access.REMOTE_READ);
        Registration longer = near.adapter.register(filled(150), Access.LOCAL);
        long at = source.remoteAddress();
        assertThat(run(near, token -> near.adapter.read(toFar, longer, 10, at, source.key(), 100, token)))
                .isTrue();
        assertThat(bytes(longer.bytes()))
                .isEqualTo(ByteBuffer.wrap(pattern(150)).put(10, pattern(100)).array());

        assertThatThrownBy(() -> near.adapter.read(toFar, longer, 51, at, source.key(), 100, 1))
                .isInstanceOf(IndexOutOfBoundsException.class);
        Registration frozen = near.adapter.register(filled(100).asReadOnly(), Access.LOCAL);
        assertThatThrownBy(() -> near.adapter.read(toFar, frozen, 0, at, source.key(), 100, 1))
                .hasMessageContaining("read-only");
        assertThat(near.adapter.queueLevel()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a wrong key", "a closed key", "no right to write", "past the end"})
    void aForbiddenWriteFailsAndChangesNothing(String fault) throws IOException {
        MemorySegment memory = arena.allocate(128);
        Access access = fault.equals("no right to write") ? Access.REMOTE_READ : Access.REMOTE_READ_WRITE;
        Registration target = far.adapter.register(memory.asSlice(0, 64), access);
        Registration source = near.adapter.register(filled(64), Access.LOCAL);
        long key = target.key() ^ (fault.equals("a wrong key") ? 0x5555 : 0);
        long at = target.remoteAddress() + (fault.equals("past the end") ? 1 : 0);
        if (fault.equals("a closed key")) {
            target.close();
        }
        assertThat(run(near, token -> near.adapter.write(toFar, source, 0, at, key, 64, token)))
                .isFalse();
        assertThat(near.failed.values())
                .singleElement()
                .satisfies(cause -> assertThat(cause).hasMessageMatching("a fabric operation failed: \\w.*"));
        assertThat(bytes(memory)).containsOnly(0);

        if (!Node.PROVIDER.startsWith("tcp")) {
            close(near);
            near = open(Node.OPTIONS);
        }
        reach(near, near.insert(far), far);
    }

    @Test
    void localMemoryCannotBeReadByAPeer() throws IOException {
        Registration secret = far.adapter.register(filled(64), Access.LOCAL);
        Registration into = near.adapter.register(arena.allocate(64), Access.LOCAL);
        long at = secret.remoteAddress();
        assertThat(run(near, token -> near.adapter.read(toFar, into, 0, at, secret.key(), 64, token)))
                .isFalse();
        assertThat(bytes(into.bytes())).containsOnly(0);
    }

    @Test
    void closingTheAdapterEndsAPeersWriteThatClosingTheKeyDoesNot() throws IOException {
        assumeTcp();
        int length = 64 << 20;
        MemorySegment memory = arena.allocate(length);
        Registration target = far.adapter.register(memory, Access.REMOTE_READ_WRITE);
        Registration source = near.adapter.register(arena.allocate(length).fill((byte) 1), Access.LOCAL);
        long write = start(
                token -> near.adapter.write(toFar, source, 0, target.remoteAddress(), target.key(), length, token));
        until(() -> memory.get(JAVA_BYTE, 0) == 1);
        target.close();
        long written = memory.mismatch(source.bytes());
        until(() -> memory.get(JAVA_BYTE, written) == 1);

        close(far);
        long writtenByClosing = memory.mismatch(source.bytes());
        until(() -> near.failed.containsKey(write));
        assertThat(memory.mismatch(source.bytes())).isPositive().isEqualTo(writtenByClosing);
    }

    /** tcp is made to ask for them, and carries the prefix as data. */
    @Test
    void aProviderThatAsksForAPrefixAndVirtualAddressesGetsThem() throws IOException {
        assumeTcp();
        Consumer<ProviderInfo> demanding = providerInfo -> {
            long info = providerInfo.info();
            Native.putLong(info + FiInfo.MODE, Native.getLong(info + FiInfo.MODE) | Abi.FI_MSG_PREFIX);
            Native.putLong(Native.getLong(info + FiInfo.EP_ATTR) + FiEpAttr.MSG_PREFIX_SIZE, 24);
            Native.putLong(Native.getLong(info + FiInfo.TX_ATTR) + FiTxAttr.INJECT_SIZE, 8);
            Native.putInt(
                    Native.getLong(info + FiInfo.DOMAIN_ATTR) + FiDomainAttr.MR_MODE,
                    Abi.FI_MR_LOCAL | Abi.FI_MR_VIRT_ADDR | Abi.FI_MR_ALLOCATED | Abi.FI_MR_PROV_KEY);
        };
        Node one = open(Node.OPTIONS.withBuffers(1000, 4, 4), demanding);
        Node other = open(Node.OPTIONS.withBuffers(1000, 4, 4), demanding);
        Peer peer = one.insert(other);
        deliver(one, peer, other, pattern(1));
        deliver(one, peer, other, pattern(1000));

        Registration target = other.adapter.register(arena.allocate(64), Access.REMOTE_READ_WRITE);
        Registration source = one.adapter.register(filled(64), Access.LOCAL);
        assertThat(other.adapter.limits().secretKeys()).isFalse();
        assertThat(target.remoteAddress()).isEqualTo(target.bytes().address());
        // Plain tcp obeys the mode it is opened with, while under rxm it still counts from 0.
        long at = Node.PROVIDER.equals("tcp") ? target.remoteAddress() : 0;
        assertThat(run(one, token -> one.adapter.write(peer, source, 0, at, target.key(), 64, token)))
                .isTrue();
        assertThat(bytes(target.bytes())).isEqualTo(pattern(64));
    }
}
