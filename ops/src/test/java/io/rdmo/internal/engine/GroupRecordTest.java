package io.rdmo.internal.engine;

import static io.rdmo.internal.harness.Call.FLUSH;
import static io.rdmo.internal.harness.Call.append;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.management.ThreadMXBean;
import io.rdmo.Status;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.Rig;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Refusal;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GroupRecordTest {
    private static final String GOLDEN = """
            03000000 02000000 01000000 02000000

            0100000000000000 0100000000000000 02000000 00000000
            0100000000000000 0300000000000000 01000000 05000000
            0200000000000000 0100000000000000 01000000 00000000

            01000000 00000000 1000000000000000
            02000000 00000000 0900000000000000

            01000000 0800000000000000 0400000000000000

            0100000000000000 0300000000000000 0100000000000000 9e00000000000000 0100000000000000 3c000000
            01000000 0300000000000000 0300000000000000 0100000000000000 01050000 02000000
            0800000000000000 0200000000000000 0900000000000000

            0200000000000000 0100000000000000 0000000000000000 4000000000000000 0000000000000000 00000000
            """.replaceAll("\\s", "");
    private static final GroupRecord.EndpointVisitor IGNORE = (_, _, _, _) -> {};

    @Test
    void aGroupIsJournalledAsItsGoldenBytes() {
        Rig rig = new Rig(MemoryKind.MAPPED);
        AppendOperands log = new AppendOperands(rig.region(16), 8, rig.region(9), 0, 9);
        rig.setTail(log, 4);
        Initiator first = rig.endpoint();
        first.send();
        first.send(append(log, "ab"), append(log, "cd"), append(log, "ef"));
        rig.endpoint().send(FLUSH);
        rig.drain();

        byte[] record = rig.journal().records().getFirst().toArray(ValueLayout.JAVA_BYTE);
        assertThat(HexFormat.of().formatHex(record)).isEqualTo(GOLDEN);
    }

    @Test
    void theGoldenBytesReadBack() {
        GroupRecord group =
                GroupRecord.read(MemorySegment.ofArray(HexFormat.of().parseHex(GOLDEN)));
        Progress progress = new Progress();
        group.endpoints().getFirst().restore(progress);

        assertThat(group.runs())
                .containsExactly(
                        new GroupRecord.Run(1, 1, 2, 0),
                        new GroupRecord.Run(1, 3, 1, 5),
                        new GroupRecord.Run(2, 1, 1, 0));
        assertThat(group.regions())
                .containsExactly(
                        new RegionShape(1, 16, RegionShape.Kind.PLAIN), new RegionShape(2, 9, RegionShape.Kind.PLAIN));
        assertThat(group.words()).containsExactly(new GroupRecord.FirstUse(1, 8, 4));
        assertThat(group.endpoints()).extracting(GroupRecord.After::endpoint).containsExactly(1L, 2L);
        assertThat(List.of(progress.sequence, progress.position, progress.volume, progress.refused))
                .containsExactly(3L, 1L, 158L, 1L);
        assertThat(progress.ledger.between(0, 3).first()).isEqualTo(new Refusal(Status.REGION_FULL, 2, 8, 2, 9));
    }

    @Test
    void theEndpointsOfARecordAreVisitedWhereItLies() {
        MemorySegment file = MemorySegment.ofArray(HexFormat.of().parseHex("ffffff" + GOLDEN + "ff"));
        List<List<Long>> visited = new ArrayList<>();
        GroupRecord.visitEndpoints(
                file,
                3,
                GOLDEN.length() / 2,
                (endpoint, sequence, position, volume) -> visited.add(List.of(endpoint, sequence, position, volume)));

        assertThat(visited).containsExactly(List.of(1L, 3L, 1L, 158L), List.of(2L, 1L, 0L, 64L));
    }

    @Test
    void visitingAllocatesNothing() {
        MemorySegment record = MemorySegment.ofArray(HexFormat.of().parseHex(GOLDEN));
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        // The first visits link the method handles behind each access, which does allocate.
        for (int i = 0; i < 1000; i++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            GroupRecord.visitEndpoints(record, 0, record.byteSize(), IGNORE);
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        assertThat(least).isZero();
    }

    @Test
    void aRecordOfAnyOtherLengthOrOutsideItsSegmentIsRefused() {
        MemorySegment padded = MemorySegment.ofArray(HexFormat.of().parseHex(GOLDEN + "00"));
        long whole = GOLDEN.length() / 2;
        LongStream.rangeClosed(0, whole + 1).filter(length -> length != whole).forEach(length -> {
            assertThatIllegalArgumentException().isThrownBy(() -> GroupRecord.read(padded.asSlice(0, length)));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> GroupRecord.visitEndpoints(padded, 0, length, IGNORE));
        });
        for (long start : new long[] {-1, 2, Long.MAX_VALUE, Long.MIN_VALUE}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> GroupRecord.visitEndpoints(padded, start, whole, IGNORE));
        }
    }

    @Test
    void aRecordWithAnyByteChangedIsParsedOrRefusedAsAnIllegalArgument() {
        Set<Class<?>> thrown = new HashSet<>();
        for (int index = 0; index < GOLDEN.length() / 2; index++) {
            for (int value : new int[] {0, 1, 2, 0x7F, 0x80, 0xFF}) {
                byte[] bytes = HexFormat.of().parseHex(GOLDEN);
                bytes[index] = (byte) value;
                MemorySegment record = MemorySegment.ofArray(bytes);
                Stream.of(
                                catchThrowable(() -> GroupRecord.visitEndpoints(record, 0, bytes.length, IGNORE)),
                                catchThrowable(() -> GroupRecord.read(record)
                                        .endpoints()
                                        .forEach(after -> after.restore(new Progress()))))
                        .filter(Objects::nonNull)
                        .forEach(failure -> thrown.add(failure.getClass()));
            }
        }
        assertThat(thrown).containsExactly(IllegalArgumentException.class);
    }
}
