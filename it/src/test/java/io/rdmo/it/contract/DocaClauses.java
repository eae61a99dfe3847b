package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.DocaVector;
import io.rdmo.internal.ops.AppendOperands;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The scenarios that DOCA's RDMO plugin ran, and six programs that it gets wrong. */
abstract class DocaClauses extends Clauses {
    private static final int WINDOW_BYTES = 1024;

    DocaClauses(Deployment deployment) {
        super(deployment);
    }

    static List<DocaVector> vectors() throws IOException {
        List<DocaVector> vectors = DocaVector.readAll();
        assertThat(vectors).hasSize(12);
        return vectors;
    }

    @ParameterizedTest
    @MethodSource("vectors")
    void memoryEndsAsDocaLeftIt(DocaVector vector) {
        send(new Call.Scatter(vector.init()));
        vector.calls().forEach(this::send);
        out.flush(PATIENCE);

        for (int number = 1; number <= vector.regions().size(); number++) {
            byte[] window = new byte[WINDOW_BYTES];
            region(number).read(base(number), window);
            byte[] expected =
                    HexFormat.of().parseHex(vector.regions().get(number - 1).expectedHex());
            assertThat(window).as("region %d", number).isEqualTo(Arrays.copyOf(expected, WINDOW_BYTES));
        }
    }

    /** A vector's first region stands in the words, and the others side by side in the data, which spares links. */
    private Region region(int number) {
        return number == 1 ? words : data;
    }

    private static long base(int number) {
        return (long) number * WINDOW_BYTES;
    }

    private void send(Call call) {
        switch (call) {
            case Call.Fenced fenced -> {
                out.fence();
                send(fenced.call());
            }
            case Call.Append append -> out.append(pointer(append.pointer()), bytes(append.payload()));
            case Call.Scatter scatter -> {
                Scatter entries = new Scatter();
                for (Call.Entry entry : scatter.entries()) {
                    entries.put(region(entry.region()), base(entry.region()) + entry.offset(), bytes(entry.payload()));
                }
                out.scatter(entries);
            }
            case Call.Flush _ -> out.startFlush();
            default -> throw new IllegalArgumentException("DOCA has no " + call);
        }
    }

    private Pointer pointer(AppendOperands stated) {
        return region(stated.pointerRegion())
                .pointer(base(stated.pointerRegion()) + stated.pointerOffset(), region(stated.dataRegion()))
                .slice(base(stated.dataRegion()), stated.capacity());
    }

    private Region droppedRegion() throws IOException {
        Deployment.Views region = deployment.region(deployment.newName("gone"), 64, Deployment.Backing.MEMORY);
        deployment.drop(region);
        return region.named();
    }

    @Test
    void anAppendToAnUnknownRegionFailsTheFlushAndLeavesNoHole() throws IOException {
        Pointer intoNothing = words.pointer(0, droppedRegion());
        out.append(tail, bytes("ab"));
        long refused = out.append(intoNothing, bytes("xx"));
        out.append(tail, bytes("cd"));

        assertRefused(out, refused, Status.UNKNOWN_REGION, 1);
        assertThat(appended()).isEqualTo("abcd");
    }

    @Test
    void anAppendPastTheEndNeitherHangsTheNextFenceNorMovesThePointer() {
        Pointer small = tail.slice(0, 8);
        out.append(small, bytes("abcdef"));
        assertRefused(out, out.append(small, bytes("xxx")), Status.REGION_FULL, 1);
        out.fence().append(small, bytes("gh"));
        out.flush(PATIENCE);

        assertThat(tail.value()).isEqualTo(8);
        assertThat(dataAt(0, 9)).isEqualTo("abcdefgh\0");
    }

    @Test
    void aPointerOutsideItsRegionIsRejected() {
        assertRejected(Status.OUT_OF_BOUNDS, () -> words.pointer(words.size(), data));
        assertRejected(Status.OUT_OF_BOUNDS, () -> words.pointer(-8, data));

        out.append(words.pointer(words.size() - 8, data), bytes("last"));
        out.flush(PATIENCE);
        assertThat(ownedWords.counter(words.size() - 8)).isEqualTo(4);
    }

    @Test
    void aScatterWithABadThirdEntryAppliesNone() throws IOException {
        Scatter scatter = put(data, 0, "ab").put(data, 2, bytes("cd")).put(droppedRegion(), 0, bytes("ef"));

        assertRefused(out, out.scatter(scatter), Status.UNKNOWN_REGION, 1);
        assertThat(dataAt(0, 4)).isEqualTo("\0\0\0\0");
    }

    @Test
    void aScatterOntoACachedPointerIsNotOverwrittenByTheCache() {
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("abcd"));
            batch.scatter(new Scatter().put(words, 0, word(1)));
            batch.flush(PATIENCE);
        }

        assertThat(appended()).isEqualTo("a");
    }

    @Test
    void anUnawaitedFlushThenAFencedAppendThenAnAppendLoseNothing() {
        target.pause(PATIENCE);
        out.append(tail, bytes("ab"));
        out.startFlush();
        out.fence().append(tail, bytes("cd"));
        out.append(tail, bytes("ef"));
        target.resume();
        out.flush(PATIENCE);

        assertThat(appended()).isEqualTo("abcdef");
    }
}
