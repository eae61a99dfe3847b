package io.rdmo.it.process;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Pointer;
import io.rdmo.Target;
import io.rdmo.internal.memory.Atomics;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class RemadeRegionTest {
    private static final int ROUND = 50_000;

    /** The worker's state at the drop. */
    enum Worker {
        BUSY,
        PAUSED,
        KILLED
    }

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    @ParameterizedTest
    @EnumSource
    void requestsQueuedForADroppedRegionAreRefusedAndNeverReachItsSuccessor(Worker state) throws Exception {
        Target target = sandbox.open().target("collector");
        Pointer oldTail = Records.tail(target);
        Records oldRecords = new Records(oldTail);
        Jvm worker = Jvm.start(sandbox, WorkerMain.class);
        Jvm producer = Jvm.start(sandbox, Producer.class, "0");
        worker.await("ready");
        producer.tell(ROUND);
        eventually().until(() -> oldRecords.has(0, 1));
        if (state == Worker.PAUSED) {
            target.pause(PATIENCE);
        } else if (state == Worker.KILLED) {
            worker.kill();
        }
        producer.send(2 * ROUND);

        // Only a segment that was taken before a drop shows the region afterwards.
        MemorySegment oldWord = target.region("tails").bytes();
        MemorySegment oldLog = target.region("log").bytes();
        target.dropRegion("log", PATIENCE);
        target.dropRegion("tails", PATIENCE);
        long atTheDrop = Atomics.acquireLong(oldWord, 0);
        Pointer tail = Records.tail(target);
        producer.send(3 * ROUND);
        target.resume();
        worker = state == Worker.KILLED ? Jvm.start(sandbox, WorkerMain.class) : worker;
        producer.finish(1);

        // Only a busy worker can meet a request between the drop and the making.
        assertThat(producer.errors())
                .contains("RefusedException")
                .containsPattern(state == Worker.BUSY ? "(STALE|UNKNOWN)_REGION" : "STALE_REGION");
        assertThat(Atomics.acquireLong(oldWord, 0)).isEqualTo(atTheDrop);
        oldRecords.catchUp(oldLog.asSlice(0, atTheDrop));
        assertThat(tail.value()).isZero();
        MemorySegment zeros = MemorySegment.ofArray(new byte[(int) Records.bytes(3 * ROUND)]);
        assertThat(target.region("log").bytes().asSlice(0, zeros.byteSize()).mismatch(zeros))
                .isEqualTo(-1);

        Jvm successor = Jvm.start(sandbox, Producer.class, "1");
        successor.tell(1000);
        successor.finish();
        Records records = new Records(tail);
        records.catchUp();
        assertThat(records.count(0)).isZero();
        assertThat(records.count(1)).isEqualTo(1000);
        worker.finish();
    }
}
