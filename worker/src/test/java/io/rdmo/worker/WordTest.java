package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Guard;
import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Counters, guards, and waiting for a word. */
class WordTest extends Fixture {
    private static final int WORD_SIGNALS = 2048;

    @Test
    void addsFromManyEndpointsSumAndWrap() {
        Endpoint other = target.endpoint("other");
        try (Batch batch = out.batch()) {
            batch.add(table, 0, Long.MAX_VALUE);
            batch.add(table, 56, -5);
            batch.add(table, 0, 1);
            batch.commit();
        }
        other.add(table, 0, 2);
        other.add(table, 56, 7);
        sandbox.startWorker();
        out.flush(PATIENCE);
        other.flush(PATIENCE);

        assertThat(table.bytes().toArray(I64)).containsExactly(Long.MIN_VALUE + 2, 0, 0, 0, 0, 0, 0, 2);
        assertThat(table.counter(56)).isEqualTo(2);
    }

    @Test
    void anAddTakesItsTurnAmongScattersAndAppends() {
        sandbox.startWorker();
        try (Batch batch = out.batch()) {
            batch.add(table, 8, 1);
            batch.scatter(new Scatter().put(table, 8, word(40)));
            batch.add(table, 8, 2);
            batch.append(tail, bytes("a"));
            batch.add(tails, 0, 2);
            batch.append(tail, bytes("b"));
            batch.flush(PATIENCE);
        }

        assertThat(table.counter(8)).isEqualTo(42);
        assertThat(text(tail)).isEqualTo("a\0\0b");
    }

    @Test
    void theOwnerMayRewriteACounterAfterAFlushOrDuringAPause() {
        sandbox.startWorker();
        out.add(table, 8, 5);
        out.flush(PATIENCE);
        table.bytes().set(I64, 8, 100);
        out.add(table, 8, 1);
        eventually().until(() -> table.counter(8) == 101);

        target.pause(PATIENCE);
        out.add(table, 8, 2);
        table.bytes().set(I64, 8, 200);
        target.resume();
        out.flush(PATIENCE);

        assertThat(table.counter(8)).isEqualTo(202);
    }

    @Test
    void eachGuardedScatterGivesItsRowANewVersionAndNoOtherDoes() {
        Guard guard = table.guard(0);
        byte[] row = new byte[4];
        assertThat(guard.read(table, 8, row, PATIENCE)).isZero();
        Scatter scatter = put(table, 8, "abcd").guard(guard);
        out.scatter(scatter);
        out.scatter(scatter.clear().guard(guard).put(table, 9, bytes("x")));
        out.scatter(scatter.clear().put(table, 32, bytes("unguarded")));
        sandbox.startWorker();
        out.flush(PATIENCE);

        assertThat(guard.read(table, 8, row, PATIENCE)).isEqualTo(4);
        assertThat(row).isEqualTo(bytes("axcd"));
    }

    @Test
    void anEntryOverItsGuardIsRejectedWhicheverComesFirst() {
        Guard guard = table.guard(8);
        String message = "scatter rejected: OVERLAPS_POINTER: 2 bytes at offset %d of table would cover their own"
                + " pointer or guard at 8";
        Scatter guarded = put(table, 6, "ab").guard(guard).put(table, 16, bytes("cd"));

        assertRejected(() -> guarded.put(table, 7, bytes("xx")), Status.OVERLAPS_POINTER, message.formatted(7));
        assertRejected(
                () -> put(table, 0, "a").put(table, 15, bytes("xx")).guard(guard),
                Status.OVERLAPS_POINTER,
                message.formatted(15));

        sandbox.startWorker();
        out.scatter(guarded.put(tails, 8, bytes("elsewhere")));
        out.flush(PATIENCE);
        assertThat(text(table, 6, 12)).isEqualTo("ab\2.......cd");
    }

    @Test
    void aReadUnderAnOddGuardIsWokenByTheScatterThatMakesItEven() throws Exception {
        table.bytes().set(I64, 0, 3);
        byte[] row = new byte[3];

        long version = wokenBy(
                table,
                () -> table.guard(0).read(table, 8, row, PATIENCE),
                () -> out.scatter(put(table, 8, "new").guard(table.guard(0))));

        assertThat(version).isEqualTo(4);
        assertThat(row).isEqualTo(bytes("new"));
    }

    @Test
    void anOwnerThatAwaitsAPointerIsWokenByAnAppend() throws Exception {
        assertThat(tail.await(0, MOMENT.dividedBy(20))).isZero();
        assertThat(tail.await(7, PATIENCE.multipliedBy(10))).isZero();
        Pointer other = table.pointer(0, log);

        assertThat(wokenBy(table, () -> other.await(0, PATIENCE), () -> out.append(other, bytes("abc"))))
                .isEqualTo(3);
    }

    /** Returns what the sleeper does, which waits for the region's first word. */
    private long wokenBy(Region region, Callable<Long> sleeper, Runnable request) throws Exception {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment control = control(arena);
            long signal = WORD_SIGNALS + 4L * Control.signalOf((int) region.generation(), 0);
            sandbox.startWorker();
            FutureTask<Long> result = onAnotherThread(sleeper);
            SleeperBit.awaitSet(control, signal);
            request.run();
            SleeperBit.awaitRung(control, signal);
            return result.get();
        }
    }

    private MemorySegment control(Arena arena) throws IOException {
        return Disk.map(sandbox.directory().resolve("targets/collector/control"), 4096, MapMode.READ_WRITE, arena);
    }
}
