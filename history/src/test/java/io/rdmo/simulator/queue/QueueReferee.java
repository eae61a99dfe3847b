package io.rdmo.simulator.queue;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.history.QueueFinder;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.worker.QueueSalvage;
import io.rdmo.simulator.queue.Crash.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/** Puts what a crash has left in place of an endpoint's files, and holds each of their readers to the model. */
final class QueueReferee {
    /** No boot has an even id. */
    private static final long ANOTHER_BOOT = 2;

    private final EndpointStore endpoint;
    private final List<Request> requests;
    private final BitSet callEnds;
    private final boolean keepsForcedCommits;

    /** @param keepsForcedCommits false to have recovery do without the commit words that were noted at each force */
    QueueReferee(EndpointStore endpoint, List<Request> requests, BitSet callEnds, boolean keepsForcedCommits) {
        this.endpoint = endpoint;
        this.requests = requests;
        this.callEnds = callEnds;
        this.keepsForcedCommits = keepsForcedCommits;
    }

    void check(Crash crash) throws IOException {
        restore(crash);
        try (Counters counters = endpoint.counters()) {
            if (crash.kind() == Kind.POWER_LOSS) {
                counters.setBoot(ANOTHER_BOOT);
            }
            if (!keepsForcedCommits) {
                counters.noteForcedCommit(Position.of(1000, 0), 0);
                counters.noteForcedCommit(Position.of(1001, 0), 0);
            }
            // History can be read before anything has repaired the queue.
            readAsHistory(crash, crash.enqueued());

            List<Gap> gaps = QueueSalvage.skipDamage(endpoint);
            long survived = counters.tail().sequence();
            assertThat(survived).as("the last request kept").isBetween(crash.promised(), crash.enqueued());
            assertThat(callEnds.get((int) survived))
                    .as("a call ends at %d", survived)
                    .isTrue();
            List<Request> expected = new ArrayList<>(requests.subList(0, (int) survived));
            if (crash.kind() != Kind.LOST_WRITE) {
                assertThat(gaps).as("damage").isEmpty();
                assertThat(readAsHistory(crash, survived))
                        .as("requests in history")
                        .isEqualTo(survived - crash.history().sequence);
            }
            readAsWorker(counters, expected);

            expected.add(reopen(counters, expected.getLast().checkpoint()));
            readAsWorker(counters, expected);
        }
    }

    private void restore(Crash crash) throws IOException {
        for (Path part : Disk.list(endpoint.queue())) {
            Disk.deleteTree(part);
        }
        Files.deleteIfExists(endpoint.queue().resolveSibling("gaps"));
        for (Map.Entry<Path, Map<Integer, ModelDisk.Sector>> file :
                crash.files().entrySet()) {
            Files.createDirectories(file.getKey().getParent());
            // The counters keep their inode, as a copy of them would not be trusted.
            try (FileChannel out =
                    FileChannel.open(file.getKey(), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                write(file.getValue(), out);
            }
        }
    }

    /** Writes each stretch of adjacent sectors in one call. */
    private static void write(Map<Integer, ModelDisk.Sector> sectors, FileChannel out) throws IOException {
        ByteBuffer stretch = ByteBuffer.allocate(QueueSimulation.WINDOW);
        for (Map.Entry<Integer, ModelDisk.Sector> sector : sectors.entrySet()) {
            stretch.put(sector.getValue().bytes);
            int end = sector.getKey() + ModelDisk.SECTOR;
            if (!sectors.containsKey(end)) {
                out.write(stretch.flip(), end - stretch.limit());
                stretch.clear();
            }
        }
    }

    /** Looks for each request up to that sequence, and returns how many are there. */
    private int readAsHistory(Crash crash, long last) throws IOException {
        int found = 0;
        try (QueueFinder finder = new QueueFinder(endpoint, endpoint.counters())) {
            for (long sequence = crash.history().sequence + 1; sequence <= last; found++) {
                BatchCursor cursor = finder.find(sequence, crash.history().position, crash.end());
                if (cursor == null) {
                    break;
                }
                assertThat(Request.at(cursor))
                        .as("request %d in history", cursor.sequence())
                        .isEqualTo(requests.get((int) cursor.sequence() - 1));
                sequence = cursor.sequence() + 1;
            }
        }
        return found;
    }

    /** Every request that has not been applied must come once and in order, unless a recorded gap names it. */
    private void readAsWorker(Counters counters, List<Request> expected) throws IOException {
        long next = counters.appliedSequence() + 1;
        try (QueueReader reader = QueueReader.blocking(endpoint, counters, counters.progress())) {
            for (BatchCursor cursor = new BatchCursor(); reader.next(cursor); reader.release()) {
                assertThat(cursor.sequence()).as("the worker's next request").isLessThanOrEqualTo(next);
                if (!cursor.isGap()) {
                    for (cursor.skipTo(next); !cursor.isDone(); cursor.advance(1)) {
                        assertThat(Request.at(cursor))
                                .as("request %d for the worker", cursor.sequence())
                                .isEqualTo(expected.get((int) cursor.sequence() - 1));
                    }
                }
                next = Math.max(next, cursor.lastSequence() + 1);
            }
            reader.checkEnd();
        }
        assertThat(next - 1).as("the worker's last request").isEqualTo(expected.size());
    }

    /** Enqueues one more request from a new writer, and returns that request. */
    private Request reopen(Counters counters, long checkpoint) throws IOException {
        byte[] payload = {1, 2, 3};
        try (LockFile _ = endpoint.lockAsWriter(false);
                QueueWriter writer = new QueueWriter(endpoint, counters, "2@simulator");
                BatchWriter batch = new BatchWriter(writer)) {
            assertThat(writer.checkpoint()).as("the next writer's checkpoint").isEqualTo(checkpoint);
            batch.put(batch.placeItem(Request.OPERANDS, payload.length), payload, 0, payload.length);
            batch.addItem(Request.OPERANDS, payload.length);
            writer.reserve(batch, batch.length());
            writer.write(batch, 0, checkpoint + 1);
            batch.clear();
        }
        return Request.of(payload, checkpoint + 1);
    }
}
