package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;

import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.memory.MappedMemory;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.store.Control;
import io.rdmo.testing.Race;
import io.rdmo.testing.WorkerSandbox;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A guard and its row, each word of which is the round that wrote it. */
class GuardRaceTest {
    private static final int ROW = 128;
    private static final int ROW_BYTES = 512;

    @RegisterExtension
    final WorkerSandbox sandbox = new WorkerSandbox();

    private final long[] written = new long[ROW_BYTES / Long.BYTES];
    private final long[] read = new long[ROW_BYTES / Long.BYTES];
    private Target target;
    private Region table;
    private Guard guard;

    @BeforeEach
    void makeTable() {
        target = sandbox.open().target("target");
        table = target.create("table", 4096);
        guard = table.guard(0);
    }

    private MemorySegment rowOf(long round) {
        Arrays.fill(written, round);
        return MemorySegment.ofArray(written);
    }

    private long readRound() {
        long round = guard.read(table, ROW, MemorySegment.ofArray(read), PATIENCE) / 2;
        for (long word : read) {
            if (word != round) {
                throw new AssertionError("round " + round + " holds " + Arrays.toString(read));
            }
        }
        return round;
    }

    @Test
    void aReadReturnsOnlyTheRowOfItsVersion() throws Exception {
        MappedMemory memory = new MappedMemory((_, _) -> {});
        memory.attach(1, table.bytes());
        FutexWord signal =
                sandbox.store().target("target").control().wordSignal(Control.signalOf((int) table.generation(), 0));
        Race.overwriting(
                500,
                round -> {
                    memory.publish(1, 0, 2 * round - 1);
                    memory.isDelivered();
                    memory.write(1, ROW, rowOf(round), 0, ROW_BYTES);
                    memory.publish(1, 0, 2 * round);
                    signal.ring();
                    // Gaps of every length, so that some reads only just fit, and some only just fail to.
                    for (long spins = round % 64; spins > 0; spins--) {
                        Thread.onSpinWait();
                    }
                },
                this::readRound,
                _ -> table.bytes().get(I64, ROW));
    }

    @Test
    void aRealWorkerWritesARowOnlyWhileItsGuardIsOdd() throws Exception {
        sandbox.startWorker();
        Endpoint out = target.endpoint("endpoint");
        Scatter scatter = new Scatter();
        Race.appending(
                100,
                round -> out.scatter(scatter.clear().guard(guard).put(table, ROW, rowOf(round))),
                this::readRound,
                _ -> table.bytes().get(I64, ROW));
    }
}
