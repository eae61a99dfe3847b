package io.rdmo.internal.queue;

import static io.rdmo.internal.memory.Layouts.I8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A batch from a link is checked once, and again whenever that check may no longer speak for the stored bytes. */
class FreshBatchesTest {
    private static final int PAYLOAD_BYTES = 2 * FreshBatches.LEAST_BYTES;

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private long now;
    private final FreshBatches fresh = new FreshBatches(() -> now);
    private final BatchWriter batch = new BatchWriter();
    private EndpointStore store;
    private Counters counters;
    private QueueWriter writer;

    @BeforeEach
    void sealBatch() throws IOException {
        store = sandbox.store().target("collector").endpoint("sensor");
        sandbox.own(store.lockAsWriter(false));
        counters = sandbox.own(store.counters());
        writer = sandbox.own(new QueueWriter(store, counters, Boot.process()));
        AppendOperands operands = new AppendOperands(1, 0, 2, 0, Long.MAX_VALUE);
        int place = batch.placeItem(operands, PAYLOAD_BYTES);
        batch.bytes().asSlice(place, PAYLOAD_BYTES).fill((byte) 7);
        batch.addItem(operands, PAYLOAD_BYTES);
        batch.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);
    }

    @Test
    void aBatchThatWasDamagedOnTheWayIsNotQueued() throws IOException {
        batch.bytes().set(I8, PAYLOAD_BYTES / 2, (byte) 0);

        assertThatThrownBy(this::receive).hasMessage(BatchLayout.FAILS_CHECKSUM);
        assertThat(read(fresh)).isFalse();
    }

    @Test
    void onlyTheFirstReadingOfAFreshBatchTakesNoChecksum() throws IOException {
        receiveAndDamage(PAYLOAD_BYTES / 2);
        now += FreshBatches.FRESH_NANOS - 1;

        assertThat(read(fresh)).isTrue();
        assertDamageIsFound(fresh);
    }

    @Test
    void aBatchThatHasWaitedIsCheckedAgain() throws IOException {
        receiveAndDamage(PAYLOAD_BYTES / 2);
        now += FreshBatches.FRESH_NANOS;

        assertDamageIsFound(fresh);
    }

    @Test
    void anotherWorkerChecksTheBatchAgain() throws IOException {
        receiveAndDamage(PAYLOAD_BYTES / 2);

        assertDamageIsFound(new FreshBatches(() -> now));
    }

    /** The bytes are in the checksum, in the length, and at the end, which a cut within the last page would zero. */
    @ParameterizedTest
    @ValueSource(ints = {4, 8, -1})
    void evenAFreshBatchIsCheckedAgainIfItsEndsHaveChanged(int place) throws IOException {
        receiveAndDamage(Math.floorMod(place, batch.length()));

        assertDamageIsFound(fresh);
    }

    private void receive() throws IOException {
        writer.reserveSealed(batch.length());
        writer.receive(0, batch.bytes(), 0, batch.length());
        writer.checkReceived(batch.length());
        writer.writeReceived(batch.length(), fresh);
    }

    private void receiveAndDamage(int place) throws IOException {
        receive();
        long end = counters.tail().end();
        long offset = (long) Position.offset(end) - Claim.padded(batch.length()) + place;
        try (RandomAccessFile file = new RandomAccessFile(
                QueueLayout.find(store.queue(), Position.file(end)).toFile(), "rw")) {
            file.seek(offset);
            int old = file.read();
            file.seek(offset);
            file.write(old ^ 1);
        }
    }

    private boolean read(FreshBatches trusted) throws IOException {
        try (QueueReader reader = QueueReader.blocking(store, counters, new Progress())) {
            reader.trust(trusted);
            return reader.next(new BatchCursor());
        }
    }

    private void assertDamageIsFound(FreshBatches trusted) {
        assertThatThrownBy(() -> read(trusted)).hasMessageContaining(BatchLayout.FAILS_CHECKSUM);
    }
}
