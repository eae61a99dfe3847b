package io.rdmo.internal.queue;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Writes numbered batches, and never outruns its preparer. */
final class SteadyWriter implements AutoCloseable {
    private static final AppendOperands OPERANDS = new AppendOperands(1, 0, 2, 0, Long.MAX_VALUE);

    final EndpointStore endpoint;
    final Counters counters;
    private final LockFile lock;
    private final QueueWriter queue;
    private final BatchWriter batch;

    SteadyWriter(EndpointStore endpoint) throws IOException {
        this.endpoint = endpoint;
        lock = endpoint.lockAsWriter(false);
        counters = endpoint.counters();
        queue = new QueueWriter(endpoint, counters, Boot.process());
        batch = new BatchWriter(queue);
    }

    /** Enqueues one batch, and leaves the preparer to its work. A failure enqueues nothing. */
    void enqueue(int length) throws IOException {
        long number = queue.sequence() + 1;
        try {
            int place = batch.placeItem(OPERANDS, length);
            batch.putLong(place + length - Long.BYTES, number);
            batch.addItem(OPERANDS, length);
            queue.reserve(batch, batch.length());
        } catch (IOException e) {
            batch.discard();
            throw e;
        }
        queue.write(batch, 0, number);
        batch.clear();
    }

    void write(int length) throws IOException {
        enqueue(length);
        // Awaitility's set-up would take longer than the thousands of batches that wait here.
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (queue.isPreparing()) {
            assertThat(deadline - System.nanoTime()).as("patience left").isPositive();
            LockSupport.parkNanos(20_000);
        }
    }

    /** Writes batches of that length until the queue reaches that offset of that file. */
    void writeUpTo(int file, int offset, int length) throws IOException {
        while (counters.tail().end() < Position.of(file, offset)) {
            write(length);
        }
    }

    long sequence() {
        return queue.sequence();
    }

    void assertQueueIsWhole() throws IOException {
        long read = 0;
        try (QueueReader reader = QueueReader.blocking(endpoint, counters, new Progress())) {
            for (BatchCursor cursor = new BatchCursor(); reader.next(cursor); reader.release()) {
                assertThat(cursor.bytes().get(I64, cursor.bodyEnd() - Long.BYTES))
                        .isEqualTo(++read);
            }
        }
        assertThat(read).isEqualTo(queue.sequence());
    }

    @Override
    public void close() {
        queue.close();
        batch.close();
        counters.close();
        lock.close();
    }
}
