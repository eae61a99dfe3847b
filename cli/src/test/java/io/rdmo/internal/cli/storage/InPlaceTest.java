package io.rdmo.internal.cli.storage;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static io.rdmo.testing.Sandbox.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Scatter;
import io.rdmo.Target;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.worker.QueueRetention;
import io.rdmo.testing.Cells;
import io.rdmo.testing.Replays;
import io.rdmo.testing.StorageFixture;
import io.rdmo.testing.Stored;
import io.rdmo.worker.Worker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests are written straight into the queue, where single calls grow one batch. */
class InPlaceTest extends StorageFixture {
    private static final String SECRET = "a payload that must not be found";

    /** Enough that some share a batch, however slow the machine. */
    private static final int CALLS = 2000;

    private void call(Endpoint out, int first, int last) {
        List<byte[]> records =
                numbers(first, last).stream().map(StorageFixture::record).toList();
        // Each looks its pointer up anew.
        records.forEach(record -> out.append(tails.pointer(0, log), record));
    }

    private static byte[] secret() {
        return SECRET.getBytes(ISO_8859_1);
    }

    private static boolean hasSecret(Path queue) throws IOException {
        for (Path file : Stored.queueFiles(queue)) {
            if (new String(Stored.read(file, 0, 8 * MIB), ISO_8859_1).contains(SECRET)) {
                return true;
            }
        }
        return false;
    }

    /** The first batch to which at least that many calls were added. */
    private Stored.Place grownBatch(int calls) throws IOException {
        return Stored.batches(queue()).stream()
                .filter(batch -> batch.length() > (calls + 1) * RECORD_BYTES)
                .findFirst()
                .orElseThrow();
    }

    @Test
    void callsThroughEqualPointersFormRunsAndAreAllCounted() throws IOException {
        Endpoint out = target.endpoint("sensor");
        call(out, 1, CALLS);

        Stored.Place batch = grownBatch(3);
        assertThat(batch.length() % RECORD_BYTES)
                .as("the header, the operands and at most two records")
                .isIn(56 + 32 + 8, 56 + 32 + 2 * 8);
        assertThat(rdmo("status", "--json")).contains("\"enqueued\":" + CALLS + ",");
        apply(CALLS);
        assertThat(logged()).isEqualTo(numbers(1, CALLS));
        Replays.assertMatch(sandbox.directory(), "default", "log");
    }

    @Test
    void anEqualPointerOfAnotherTargetNeverJoinsARun() {
        Target other = sandbox.open().target("other");
        Pointer foreign = other.create("tails", 4096).pointer(0, other.create("log", 2 * MIB));
        Batch batch = target.endpoint("sensor").batch();
        numbers(1, 3).forEach(number -> batch.append(tail, record(number)));

        assertThatThrownBy(() -> batch.append(foreign, record(4))).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aCallAfterASilenceHasItsOwnTime() throws IOException {
        Endpoint out = target.endpoint("sensor");
        call(out, 1, CALLS - 1);
        long later = System.currentTimeMillis() + 50;
        eventually().until(() -> System.currentTimeMillis() > later);

        call(out, CALLS, CALLS);

        Stored.Place last = Stored.batches(queue()).getLast();
        ByteBuffer header =
                ByteBuffer.wrap(Stored.read(last.file(), last.offset(), 56)).order(ByteOrder.LITTLE_ENDIAN);
        assertThat(header.getLong(16)).as("the first sequence").isEqualTo(CALLS);
        assertThat(header.getLong(24)).as("the time, by a clock that ticks").isGreaterThan(later - 25);
    }

    @Test
    void damageLosesOnlyTheCallsOfOneBatchAndNamesThem() throws IOException {
        try (Endpoint out = target.endpoint("sensor")) {
            call(out, 1, CALLS);
        }
        Stored.Place batch = grownBatch(3);
        int first = Stored.getInt(batch.file(), batch.offset() + 16L);
        int last = first + batch.length() / RECORD_BYTES - 1;
        batch.put(batch.length() - 100, 0x0bad);

        assertThat(skipDamage()).containsOnlyOnce("gap in").contains("lost requests " + first + " to " + last + ":");

        assertThat(last - first).isLessThanOrEqualTo(64);
        apply(CALLS);
        assertThat(logged())
                .isEqualTo(numbers(1, CALLS, IntStream.rangeClosed(first, last).toArray()));
    }

    @Test
    void aBatchIsWholeOnlyAtItsOwnPlaceInItsOwnQueue() throws IOException {
        sendAndClose(1, 1);
        try (Endpoint twin = target.endpoint("twin")) {
            send(twin, 1, 1);
        }
        Stored.Place own = Stored.batches(queue()).getFirst();
        Stored.Place twins = Stored.batches(store.endpoint("twin").queue()).getFirst();

        Stored.write(own.file(), own.offset(), Stored.read(twins.file(), twins.offset(), twins.length()));

        assertThat(skipDamage()).containsOnlyOnce("gap in").contains("lost requests 1 to 1", "fails its checksum");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 100 << 10})
    void aDiscardedBatchLeavesNothing(int bytesThatOutgrowItsPlace) throws IOException {
        Endpoint out = target.endpoint("sensor");
        try (Batch batch = out.batch()) {
            batch.append(tail, secret());
            assertThat(hasSecret(queue())).as("in place").isTrue();
            batch.append(tail, new byte[bytesThatOutgrowItsPlace]);
        }

        assertThat(hasSecret(queue())).isFalse();
        send(out, 1, 2);
        apply(2);
        assertThat(logged()).containsExactly(1, 2);
    }

    @Test
    void aBatchThatIsOpenAtAnExportOrACloseIsInNeither() throws IOException {
        Endpoint out = target.endpoint("sensor");
        call(out, 1, 100);
        out.batch().append(tail, secret());
        Path copy = sandbox.file("copy");

        rdmo("export", copy.toString());
        out.close();

        assertThat(hasSecret(copy.resolve("targets/default/endpoints/sensor/queue")))
                .isFalse();
        assertThat(hasSecret(queue())).isFalse();
    }

    @Test
    void anExportOfAGrowingBatchGoesOnFromItsLastCall() throws IOException {
        Endpoint out = target.endpoint("sensor");
        call(out, 1, 500);
        Path copy = sandbox.file("copy");
        rdmo("export", copy.toString());
        call(out, 501, 510);

        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy);
                Endpoint again = rdmo.target("default").endpoint("sensor")) {
            Pointer copied = rdmo.target("default")
                    .region("tails")
                    .pointer(0, rdmo.target("default").region("log"));
            assertThat(again.append(copied, record(501))).isEqualTo(501);
            again.flush(PATIENCE);
            assertThat(records(copied)).isEqualTo(numbers(1, 501));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anExportHasNoExpiredPayload(boolean hasLaterRequests) throws IOException {
        sandbox.startWorker(Worker.builder().retainBytes(MIB));
        Endpoint out = target.endpoint("sensor");
        out.scatter(new Scatter().put(log, MIB, secret()));
        out.flush(PATIENCE);
        Counters counters = sandbox.own(store.endpoint("sensor").counters());
        try (Endpoint busy = target.endpoint("busy")) {
            eventually().until(() -> {
                busy.scatter(new Scatter().put(log, MIB, new byte[MIB / 2]));
                busy.flush(PATIENCE);
                return counters.expiredVolume() > 0;
            });
        }
        if (hasLaterRequests) {
            send(out, 1, 2);
            out.flush(PATIENCE);
        }
        Path copy = sandbox.file("copy");

        rdmo("export", copy.toString());

        assertThat(hasSecret(queue()))
                .as("in the original, on a page that is still in use")
                .isTrue();
        assertThat(hasSecret(copy.resolve("targets/default/endpoints/sensor/queue")))
                .isFalse();
        Replays.assertMatch(copy, "default");
        try (Worker _ = Worker.start(copy);
                Rdmo rdmo = Rdmo.open(copy);
                Endpoint again = rdmo.target("default").endpoint("sensor")) {
            assertThat(again.sequence()).isEqualTo(out.sequence());
            again.flush(PATIENCE);
        }
    }

    @Test
    void aWriterGoesOnAfterHistoryHasExpiredInsideTheExcerptThatItFills() throws IOException {
        sandbox.startWorker(Worker.builder().retainBytes(0));
        Endpoint out = target.endpoint("sensor");
        Counters counters = sandbox.own(store.endpoint("sensor").counters());
        Scatter block = new Scatter().put(log, MIB, new byte[MIB / 8]);
        try (Endpoint busy = target.endpoint("busy")) {
            // Excerpts grow to 2 MiB, so this fills several, and the start of each has become a hole before its end.
            for (int number = 1; number <= 24; number++) {
                out.scatter(block);
                out.scatter(block);
                out.append(tail, record(number));
                out.flush(PATIENCE);
                eventually().until(() -> {
                    busy.scatter(new Scatter().put(log, MIB, new byte[MIB]));
                    busy.flush(PATIENCE);
                    return counters.expiredVolume() >= counters.tail().volume();
                });
            }
        }

        assertThat(records(tail)).isEqualTo(numbers(1, 24));
    }

    @Test
    void aWriterWhoseRecordNamesNoProcessHasNoPid() throws IOException {
        sendAndClose(1, 1);
        apply(1);
        Path file = Stored.queueFiles(queue()).getFirst();
        String head = new String(Stored.read(file, 0, MIB), ISO_8859_1);
        Stored.write(file, head.indexOf(ProcessHandle.current().pid() + "@"), new byte[] {'x'});

        assertThat(rdmo("inspect", "--json")).contains("\"pid\":null");
    }

    @Test
    void aQuietEndpointTakesLittleDisk() throws Exception {
        call(target.endpoint("sensor"), 1, 3);

        assertThat(Stored.allocatedBytes(queue())).isLessThanOrEqualTo(QueueRetention.FILE_OVERHEAD_BYTES);
    }

    /** The batch is forced by a worker with --sync as it runs it, or by one without as it stops. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCommitWordThatOutranItsBytesCostsNothingThatWasForced(boolean sync) throws IOException {
        sandbox.startWorker(Worker.builder().sync(sync));
        if (!sync) {
            target.pause(PATIENCE);
        }
        Endpoint out = target.endpoint("sensor");
        call(out, 1, 3);
        if (sync) {
            awaitApplied(3);
        }
        sandbox.stopWorker();
        Stored.Place forced = Stored.batches(queue()).getLast();
        int state = Stored.getInt(forced.file(), forced.offset());
        out.close();

        // One more call's word has reached the disk, and none of its bytes.
        forced.put(0, state + (1 << 16) + RECORD_BYTES);
        Cells.set(countersFile(), Cells.COUNTERS_BOOT, Cells.ANOTHER_BOOT);

        sandbox.startWorker(Worker.builder().sync(sync));
        target.resume();
        Endpoint again = target.endpoint("sensor");
        assertThat(again.sequence()).isEqualTo(3);
        call(again, 4, 5);
        again.flush(PATIENCE);
        assertThat(logged()).isEqualTo(numbers(1, 5));
        Replays.assertMatch(sandbox.directory(), "default", "log");
    }
}
