package io.rdmo.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.harness.Call;
import io.rdmo.internal.harness.DocaVector;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.harness.MemoryKind;
import io.rdmo.internal.harness.OnBothMemories;
import io.rdmo.internal.harness.Rig;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@OnBothMemories
class DocaVectorsTest {
    private final Rig rig;
    private final Initiator out;

    DocaVectorsTest(MemoryKind kind) {
        rig = new Rig(kind);
        out = rig.endpoint();
    }

    static List<DocaVector> vectors() throws IOException {
        List<DocaVector> vectors = DocaVector.readAll();
        assertThat(vectors).hasSize(12);
        return vectors;
    }

    @ParameterizedTest
    @MethodSource("vectors")
    void oneBatchLeavesTheMemoryThatDocaLeft(DocaVector vector) {
        prepare(vector);
        out.send(vector.calls());
        rig.drain();
        assertOutcome(vector);
    }

    @ParameterizedTest
    @MethodSource("vectors")
    void oneRequestAtATimeLeavesTheMemoryThatDocaLeft(DocaVector vector) {
        prepare(vector);
        for (Call call : vector.calls()) {
            out.send(call);
            rig.drain();
        }
        assertOutcome(vector);
    }

    private void prepare(DocaVector vector) {
        vector.regions().forEach(region -> rig.region(region.size()));
        vector.init().forEach(each -> rig.memory().store(each.region(), each.offset(), Call.bytes(each.payload())));
    }

    private void assertOutcome(DocaVector vector) {
        assertThat(out.takeAnswer(out.enqueued())).isNull();
        int generation = 1;
        for (DocaVector.Region region : vector.regions()) {
            byte[] bytes = rig.memory().load(generation++, 0, region.size());
            assertThat(HexFormat.of().formatHex(bytes)).isEqualTo(region.expectedHex());
        }
    }
}
