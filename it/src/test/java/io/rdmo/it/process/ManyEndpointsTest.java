package io.rdmo.it.process;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Target;
import io.rdmo.UnavailableException;
import io.rdmo.testing.Jvm;
import io.rdmo.testing.WorkerSandbox;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ManyEndpointsTest {
    private static final int MAX_LIVE = 1024;

    /** More than the 2,048 that a worker serves at once. */
    private static final int UNSERVED = 2100;

    private static final int WARM_UP = 100;
    private static final int VISITORS = Math.max(Integer.getInteger("rdmo.endpoints", 2400), UNSERVED + 2 * WARM_UP);
    private static final long RETAIN_BYTES = 4 << 20;

    /** A named endpoint keeps its counters and two directories until it is dropped. */
    private static final long NAMED_BYTES = 16 << 10;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private Target target;
    private Pointer tail;
    private long sent;

    @BeforeEach
    void makeLog() {
        target = sandbox.open().target("collector");
        tail = Records.tail(target);
    }

    private Jvm startWorker() throws IOException {
        Jvm worker = Jvm.start(sandbox, WorkerMain.class, "" + RETAIN_BYTES);
        worker.await("ready");
        return worker;
    }

    private void appendNext(Endpoint out) {
        out.append(tail, MemorySegment.ofArray(new long[] {++sent}));
    }

    private void requireEachNumberOnce() {
        eventually().until(() -> tail.value() >= sent * Long.BYTES);
        assertThat(LongStream.of(tail.bytes().toArray(I64)).sorted().toArray())
                .isEqualTo(LongStream.rangeClosed(1, sent).toArray());
    }

    @Test
    void aTargetServes1024LiveEndpointsThroughAKillAndRefusesOneMore() throws Exception {
        Jvm worker = startWorker();
        List<Endpoint> live = new ArrayList<>();
        while (live.size() < MAX_LIVE) {
            live.add(target.endpoint("live-" + live.size()));
        }
        live.forEach(this::appendNext);
        worker.kill();
        live.forEach(this::appendNext);
        worker = startWorker();
        live.forEach(out -> out.flush(PATIENCE));
        requireEachNumberOnce();
        // Quiet endpoints claim little: each is within what the page on operations counts for a writer.
        Footprint.awaitDiskWithin(sandbox, MAX_LIVE * (160L << 10));

        Jvm refused = Jvm.start(sandbox, Producer.class, "0");
        refused.finish(1);
        assertThat(refused.errors()).contains("1024 endpoints are open, which is the limit");
        assertThatThrownBy(target::endpoint).isInstanceOf(UnavailableException.class);

        live.getFirst().close();
        Jvm.start(sandbox, Producer.class, "0").finish();
        worker.finish();
    }

    /** {@code -Drdmo.endpoints} sets how many. */
    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void endpointsThatComeAndGoLeaveTheWorkerAndTheDiskAsTheyWere() throws Exception {
        Jvm worker = startWorker();
        visit(WARM_UP);
        requireEachNumberOnce();
        Footprint level = idleFootprint(worker);
        long heapBytes = Footprint.heapBytes(worker);
        worker.kill();

        visit(UNSERVED);
        Jvm successor = startWorker();
        visit(VISITORS - UNSERVED - WARM_UP);

        requireEachNumberOnce();
        eventually().untilAsserted(() -> idleFootprint(successor).requireLevelWith(level));
        Footprint.awaitDiskWithin(sandbox, 3 * RETAIN_BYTES + VISITORS / 4 * NAMED_BYTES);
        eventually()
                .untilAsserted(() -> assertThat(Footprint.heapBytes(successor)).isLessThan(heapBytes + (1 << 20)));
        IO.println("%d endpoints: %s, then %s; heap %d KiB, then %d KiB; disk %d KiB"
                .formatted(
                        sent,
                        level,
                        idleFootprint(successor),
                        heapBytes >> 10,
                        Footprint.heapBytes(successor) >> 10,
                        Footprint.diskBytes(sandbox) >> 10));
        successor.finish();
    }

    /** One in four has a name. */
    private void visit(int count) {
        for (int visitor = 0; visitor < count; visitor++) {
            try (Endpoint out = sent % 4 == 0 ? target.endpoint("named-" + sent) : target.endpoint()) {
                appendNext(out);
            }
        }
    }

    /** Once it has let go of every endpoint, it maps only the bells, the control file, two regions and its journal. */
    private Footprint idleFootprint(Jvm worker) {
        return eventually().until(() -> Footprint.of(sandbox, worker.pid()), held -> held.mappings() <= 6);
    }
}
