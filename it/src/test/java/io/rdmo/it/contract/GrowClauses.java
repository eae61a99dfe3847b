package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A plain region in the worker's directory grows while it is in use, and any region is read into any memory. */
abstract class GrowClauses extends Clauses {
    GrowClauses(Deployment deployment) {
        super(deployment);
    }

    private Region newLog(long size) {
        return target.create(deployment.newName("log"), size);
    }

    /** Grows it as another client does. */
    private void growElsewhere(Region region, long size) {
        deployment.owner.grow(region.name(), size);
    }

    private static String textOf(Region region, long offset, int length) {
        byte[] bytes = new byte[length];
        region.read(offset, bytes);
        return text(MemorySegment.ofArray(bytes));
    }

    @Test
    void aGrowKeepsTheBytesTheGenerationAndTheBacklog() {
        Region log = newLog(8);
        Pointer before = words.pointer(0, log);
        out.append(before, bytes("ran "));
        out.flush(PATIENCE);
        target.pause(PATIENCE);
        out.append(before, bytes("wait"));

        Region grown = target.grow(log.name(), 16);
        out.append(words.pointer(0, grown), bytes(" new"));
        target.resume();
        out.flush(PATIENCE);

        assertThat(textOf(grown, 0, 16)).isEqualTo("ran wait new\0\0\0\0");
        assertThat(List.of(
                        log,
                        grown,
                        target.region(log.name()),
                        target.grow(log.name(), 16),
                        target.create(log.name(), 8)))
                .allSatisfy(region -> {
                    assertThat(region).isEqualTo(log).hasSameHashCodeAs(log);
                    assertThat(region.size()).isEqualTo(16);
                });
    }

    @Test
    void aRequestForTheNewBytesIsNeverRefusedHoweverSoonItComes() {
        Region table = newLog(8);
        for (int rows = 2; rows <= 20; rows++) {
            target.grow(table.name(), rows * 8L);
            out.add(table, (rows - 1) * 8L, rows);
        }
        out.flush(PATIENCE);

        for (int rows = 2; rows <= 20; rows++) {
            assertThat(table.counter((rows - 1) * 8L)).isEqualTo(rows);
        }
    }

    @Test
    void anOlderRegionReachesTheBytesThatAnotherClientHasAdded() {
        Region table = newLog(8);
        assertRejected(Status.OUT_OF_BOUNDS, () -> out.add(table, 8, 1));

        growElsewhere(table, 16);
        out.add(table, 8, 5);
        growElsewhere(table, 24);
        out.scatter(put(table, 16, "row"));
        growElsewhere(table, 32);
        assertThat(table.counter(24)).isZero();
        growElsewhere(table, 48);
        assertRejected(Status.MISALIGNED, () -> out.add(table, 33, 1));
        growElsewhere(table, 64);
        out.flush(PATIENCE);

        assertThat(textOf(table, 8, 56)).isEqualTo("\5" + "\0".repeat(7) + "row" + "\0".repeat(45));
        assertThat(table.size()).isEqualTo(64);
        assertRejected(Status.OUT_OF_BOUNDS, () -> table.counter(64));
    }

    @Test
    void aPointerIntoTheWholeRegionGrowsWithItEvenForAppendsThatAreQueued() {
        Region log = newLog(4);
        Pointer pointer = words.pointer(0, log);
        target.pause(PATIENCE);
        out.append(pointer, bytes("queued "));

        growElsewhere(log, 12);
        target.resume();
        out.append(pointer, bytes("later"));

        assertRefused(out, out.append(pointer, bytes("!")), Status.REGION_FULL, 1);
        assertThat(textOf(log, 0, 12)).isEqualTo("queued later");
    }

    @Test
    void anAppendThatFollowsAGrowIsNeverRefusedAsFull() {
        Region log = newLog(1);
        Pointer pointer = words.pointer(0, log);
        for (int size = 2; size <= 20; size++) {
            growElsewhere(log, size);
            out.append(pointer, bytes(size == 2 ? "xx" : "x"));
        }
        out.flush(PATIENCE);

        assertThat(textOf(log, 0, 20)).isEqualTo("x".repeat(20));
    }

    @Test
    void aSliceKeepsItsCapacity() {
        Region log = newLog(4);
        Pointer slice = words.pointer(0, log).slice(0, 4);

        growElsewhere(log, 64);

        assertRefused(out, out.append(slice, bytes("too much")), Status.REGION_FULL, 1);
    }

    @Test
    void whatCannotGrowIsRefusedWithTheWayOut() {
        Region log = newLog(16);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.grow(log.name(), 15))
                .withMessageContaining("has 16 bytes, and cannot shrink to 15");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.grow(log.name(), (8L << 40) + 1))
                .withMessageContaining("8 TiB");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> target.grow(ring.name(), 2 * ring.size()))
                .withMessageContaining("is a ring, which cannot grow: create a larger ring");
        assertRejected(Status.UNKNOWN_REGION, () -> target.grow("absent", 8));
        if (deployment.kind == Deployment.Kind.DPU) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> target.grow(data.name(), 2 * data.size()))
                    .withMessageContainingAll("is exposed from", "expose larger memory");
        }
        assertThat(target.region(log.name()).size()).isEqualTo(16);
    }

    @Test
    void aReadFillsPartOfAnArrayABufferOrASegment() {
        out.scatter(put(data, 100, "abcdefgh"));
        out.flush(PATIENCE);

        for (Region region : List.of(data, ownedData)) {
            byte[] array = bytes("......");
            region.read(101, array, 2, 3);
            assertThat(array).isEqualTo(bytes("..bcd."));

            for (ByteBuffer buffer : List.of(ByteBuffer.allocate(6), ByteBuffer.allocateDirect(6))) {
                region.read(102, buffer.put(0, bytes("......")).position(1).limit(5));
                assertThat(buffer.position()).isEqualTo(5);
                assertThat(text(MemorySegment.ofBuffer(buffer.clear()))).isEqualTo(".cdef.");
            }

            try (Arena arena = Arena.ofConfined()) {
                for (MemorySegment segment : List.of(arena.allocate(8), MemorySegment.ofArray(new long[1]))) {
                    region.read(100, segment);
                    assertThat(text(segment)).isEqualTo("abcdefgh");
                }
            }
        }
    }

    @Test
    void aReadThatCannotBeDoneChangesNothing() {
        ByteBuffer buffer = ByteBuffer.wrap(bytes("...."));

        assertRejected(Status.OUT_OF_BOUNDS, () -> data.read(data.size() - 3, buffer));
        assertRejected(Status.OUT_OF_BOUNDS, () -> data.read(-1, buffer));
        assertRejected(Status.OUT_OF_BOUNDS, () -> data.read(Long.MAX_VALUE, buffer));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> data.read(0, buffer.array(), 2, 3));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> data.read(0, buffer.asReadOnlyBuffer()))
                .withMessageContaining("read-only");

        assertThat(buffer).isEqualTo(ByteBuffer.wrap(bytes("....")));
    }
}
