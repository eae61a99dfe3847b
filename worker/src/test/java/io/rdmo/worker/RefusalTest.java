package io.rdmo.worker;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.PendingException;
import io.rdmo.Pointer;
import io.rdmo.RefusedException;
import io.rdmo.RejectedException;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RefusalTest extends Fixture {
    @Test
    void anAppendThatDoesNotFitChangesNothingAndLaterOnesGoOn() {
        sandbox.startWorker();
        Pointer small = tail.slice(0, 4);
        for (String text : List.of("abc", "de", "f", "g")) {
            out.append(small, bytes(text));
        }

        RefusedException refused = refusalOf(out);

        String detail = "2 bytes at offset 3 do not fit the 4-byte slice of log";
        assertThat(refused).hasMessage("append 2 of sensor refused: REGION_FULL: " + detail + " (and 1 more after it)");
        assertThat(refused)
                .extracting(
                        RefusedException::count,
                        RefusedException::sequence,
                        RefusedException::status,
                        RefusedException::detail)
                .containsExactly(2L, 2L, Status.REGION_FULL, detail);
        assertThat(text(log, 0, 6)).isEqualTo("abcf..");
        assertThat(small.value()).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, Long.MIN_VALUE, Long.MAX_VALUE, Long.MAX_VALUE - 2})
    void anAppendThroughAWildPointerIsRefused(long value) {
        sandbox.startWorker();
        out.scatter(new Scatter().put(tails, 0, word(value)));
        out.append(tail.slice(8, 100), bytes("abcd"));

        assertThat(refusalOf(out).status()).isEqualTo(Status.REGION_FULL);
        assertThat(tail.value()).isEqualTo(value);
        assertThat(text(log, 0, 16)).isEqualTo(".".repeat(16));
    }

    @Test
    void anAppendNeverOverwritesItsOwnPointer() {
        sandbox.startWorker();
        Pointer own = table.pointer(8, table);
        out.append(own, bytes("123456"));
        out.append(own, bytes("789"));

        assertThat(refusalOf(out))
                .hasMessage(
                        "append 2 of sensor refused: OVERLAPS_POINTER: 3 bytes at offset 6 of table would cover their own pointer or guard at 8");
        assertThat(text(own)).isEqualTo("123456");
    }

    @Test
    void aScatterWithOneEntryInADroppedRegionWritesNone() {
        out.scatter(put(table, 0, "a").put(table, 1, bytes("b")).put(log, 0, bytes("c")));
        target.dropRegion("log", PATIENCE);
        sandbox.startWorker();

        assertThat(refusalOf(out))
                .hasMessage("scatter 1 of sensor refused: UNKNOWN_REGION: region log was dropped, or never made");
        assertThat(text(table, 0, 2)).isEqualTo("..");
    }

    @Test
    void aRequestThatTheWorkerCannotReadIsRefusedAsMalformed() throws IOException {
        out.close();
        EndpointStore store = sandbox.store().target("collector").endpoint("sensor");
        try (LockFile _ = store.lockAsWriter(false);
                Counters counters = store.counters();
                QueueWriter queue = new QueueWriter(store, counters, Boot.process())) {
            BatchWriter batch = new BatchWriter();
            batch.add(OpsTable.SCATTER.code(), new byte[3], 0, 3, 0);
            queue.reserve(batch, batch.length());
            queue.write(batch, 0, BatchLayout.NO_CHECKPOINT);
        }
        reopen();
        sandbox.startWorker();

        assertThat(refusalOf(out))
                .hasMessage(
                        "scatter 1 of sensor refused: MALFORMED: the worker cannot read it; it may come from a newer client");
    }

    @Test
    void aRefusalStandsThroughReopeningAndRestartsUntilAFlushHasThrownIt() {
        sandbox.startWorker();
        long sequence = appendTooMuch(out);
        out.startFlush();
        out.append(tail, bytes("a"));
        assertThat(tail.await(0, PATIENCE)).isEqualTo(1);
        reopen();
        sandbox.restartWorker();

        assertThat(refusalOf(out).sequence()).isEqualTo(sequence);

        reopen();
        sandbox.restartWorker();
        out.fence().append(tail, bytes("b"));
        out.flush(PATIENCE);
        assertThat(text(tail)).isEqualTo("ab");
    }

    @Test
    void aFlushThatTimesOutLeavesTheRefusalStanding() {
        appendTooMuch(out);
        assertThrows(PendingException.class, () -> out.flush(MOMENT));
        sandbox.startWorker();

        assertThat(refusalOf(out).sequence()).isEqualTo(1);
    }

    @Test
    void aDoneFlagNeverFollowsMissingData() {
        sandbox.startWorker();
        appendTooMuch(out);
        out.fence().scatter(put(table, 8, "done"));
        out.append(tail, bytes("unfenced"));

        assertThat(refusalOf(out).count()).isEqualTo(2);
        assertThat(text(table, 8, 4)).isEqualTo("....");
        assertThat(text(tail)).isEqualTo("unfenced");

        out.fence().scatter(put(table, 8, "done"));
        out.flush(PATIENCE);
        assertThat(text(table, 8, 4)).isEqualTo("done");
    }

    @Test
    void aFenceIsBrokenIfTheInitiatorIsToldOnlyAfterEnqueuingIt() {
        appendTooMuch(out);
        long flush = out.startFlush();
        out.fence().append(tail, bytes("done"));
        sandbox.startWorker();
        assertThrows(RefusedException.class, () -> out.awaitFlush(flush, PATIENCE));

        assertThat(refusalOf(out))
                .hasMessage(
                        "append 3 of sensor refused: FENCE_BROKEN: it is fenced, and request 1 before it was refused");
        assertThat(tail.value()).isZero();
    }

    @Test
    void oneEndpointsRefusalBreaksNoFenceOfAnother() {
        appendTooMuch(out);
        sandbox.startWorker();
        out.append(tail, bytes("a"));
        tail.await(0, PATIENCE);

        Endpoint other = target.endpoint("other");
        other.fence().append(tail, bytes("b"));
        other.flush(PATIENCE);

        assertThat(text(tail)).isEqualTo("ab");
    }

    @Test
    void theEndpointsFenceOutlivesARejectedRequestAndADiscardedBatch() {
        sandbox.startWorker();
        appendTooMuch(out);
        out.fence();
        assertThrows(RejectedException.class, () -> out.append(tail, new byte[8 * MIB + 1]));
        try (Batch batch = out.batch()) {
            batch.append(tail, bytes("discarded"));
        }
        out.append(tail, bytes("fenced"));
        try (Batch batch = out.batch()) {
            batch.fence().append(tail, bytes("discarded with its fence"));
        }
        out.append(tail, bytes("unfenced"));

        assertThat(refusalOf(out).count()).isEqualTo(2);
        assertThat(text(tail)).isEqualTo("unfenced");
    }
}
