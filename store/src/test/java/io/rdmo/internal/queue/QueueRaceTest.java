package io.rdmo.internal.queue;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.testing.Race;
import io.rdmo.testing.Sandbox;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The real writer against the real reader, which throws at a batch that is torn or missing. A round is a batch. */
class QueueRaceTest {
    private static final AppendOperands OPERANDS = new AppendOperands(1, 0, 2, 0, Long.MAX_VALUE);

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private final BatchWriter batch = new BatchWriter();
    private final BatchCursor cursor = new BatchCursor();
    private Counters written;
    private Counters read;
    private QueueWriter writer;
    private QueueReader reader;

    @BeforeEach
    void openQueue() throws IOException {
        EndpointStore endpoint = sandbox.store().target("target").endpoint("endpoint");
        sandbox.own(endpoint.lockAsWriter(false));
        written = sandbox.own(endpoint.counters());
        read = sandbox.own(endpoint.counters());
        writer = sandbox.own(new QueueWriter(endpoint, written, Boot.process()));
        reader = sandbox.own(new QueueReader(endpoint.queue(), read, new Progress(), Runnable::run, () -> {}));
    }

    private void write(long round) throws IOException {
        batch.clear();
        int place = batch.placeItem(OPERANDS, 100);
        batch.bytes().asSlice(place, 100).fill((byte) round);
        batch.addItem(OPERANDS, 100);
        writer.reserve(batch, batch.length());
        writer.write(batch, 0, round);
    }

    private long readToEnd() throws IOException {
        while (reader.next(cursor)) {
            reader.release();
        }
        return reader.sequence();
    }

    @Test
    void aReaderThatSeesAnExcerptsHeaderSeesItsBatch() throws Exception {
        Race.appending(20_000, this::write, this::readToEnd, round -> round == 0 ? 0 : cursor.checkpoint());
    }

    @Test
    void aReaderThatSeesTheTailFindsItsBatch() throws Exception {
        Race.appending(20_000, this::write, () -> read.tail().sequence(), _ -> readToEnd());
    }

    @Test
    void aReaderThatSeesANewFileMissesNoBatchOfTheOneBefore() throws Exception {
        Race.appending(
                40,
                round -> {
                    write(round);
                    writer.abandon();
                    writer.reserveSealed(100);
                },
                () -> read.newestFile() - 1L,
                _ -> readToEnd());
    }
}
