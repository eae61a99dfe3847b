package io.rdmo.simulator.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.queue.QueueLayout;
import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.queue.QueueRecovery;
import io.rdmo.internal.queue.QueueWriter;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Limits;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.worker.QueueRetention;
import io.rdmo.simulator.queue.Crash.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Streams through a few files, and collects the crashes that could have struck on the way. Each round rolls to a reused
 * file, makes random calls and forces at the file's start, and then hurries to the file's end.
 */
final class QueueSimulation implements AutoCloseable {
    /** Every random call lies below this offset of its file. */
    static final int WINDOW = 160 << 10;

    private static final int CLAIM = QueueLayout.BYTES / 4;
    private static final int FILLER_BYTES = 5 << 20;

    /** The file that the writer fills was once this many numbers earlier. */
    private static final int FILES_IN_USE = 3;

    /** The model: the request with sequence n is at index n - 1. */
    final List<Request> requests = new ArrayList<>();

    /** The sequences at which a call or a commit ended, which are the only ones at which the queue may end. */
    final BitSet callEnds = new BitSet();

    final List<Crash> crashes = new ArrayList<>();

    private final EndpointStore endpoint;
    private final Random random;
    private final boolean isSalted;
    private final LockFile lock;
    private final Counters counters;
    private final QueueWriter writer;
    private final BatchWriter batch;
    private final Path part;
    private final Path countersFile;
    private final ModelDisk disk;
    private Progress history = new Progress();
    private long forced;
    private int callLength = 1;

    /** @param isSalted false to have old batches pass at their new place, as they would if checksums had no salt */
    QueueSimulation(EndpointStore endpoint, long seed, boolean isSalted) throws IOException {
        this.endpoint = endpoint;
        this.isSalted = isSalted;
        random = new Random(seed);
        lock = endpoint.lockAsWriter(false);
        counters = endpoint.counters();
        writer = new QueueWriter(endpoint, counters, "1@simulator");
        batch = new BatchWriter(writer);
        part = QueueLayout.parts(endpoint.queue()).get(1);
        countersFile = endpoint.queue().resolveSibling("counters");
        disk = new ModelDisk(part, countersFile);
        disk.watch(0, WINDOW);
        for (int end = CLAIM; end <= QueueLayout.BYTES; end += CLAIM) {
            disk.watch(end - ModelDisk.SECTOR, end);
        }
    }

    void run(int rounds) throws IOException {
        for (int round = 0; round < rounds; ) {
            assertThat(counters.newestFile())
                    .as("files, of which few were reused")
                    .isLessThan(20 + 2 * rounds);
            int number = counters.newestFile();
            if (number > 1 && !disk.oldBytes(file(number)).isEmpty()) {
                makeCalls();
                if (round++ % 2 == 0) {
                    int formerNumber = isSalted ? number - FILES_IN_USE : number;
                    Decoys.plant(
                            endpoint.queue(), counters.id(), number, formerNumber, end(), disk.oldBytes(file(number)));
                }
            }
            // Whatever the calls have left of the window gets old bytes for the file's next use.
            commit(List.of(payload(WINDOW)));
            roll();
        }
    }

    private Path file(int number) {
        return QueueLayout.inPart(part, number);
    }

    private int end() {
        return Position.offset(counters.tail().end());
    }

    private byte[] payload(int length) {
        byte[] payload = new byte[length];
        random.nextBytes(payload);
        return payload;
    }

    /** Leaves the file, with all of it applied and on the disk, and has the file before it expire and be reused. */
    private void roll() throws IOException {
        int number = counters.newestFile();
        byte[] filler = new byte[FILLER_BYTES];
        while (counters.newestFile() == number) {
            commit(List.of(filler));
            commit(List.of(payload(Long.BYTES)));
            if (end() > QueueLayout.BYTES - CLAIM) {
                expireAllButTheLastBatch(number);
            }
            // Room for the largest batch is only in the next claim, so most of the file need not be written.
            writer.reserveSealed(Limits.BATCH_BYTES);
        }
        awaitPreparer();
        disk.observe();
        Path next = file(number + 2);
        if (Files.exists(next)
                && !disk.oldBytes(next).isEmpty()
                && !disk.oldBytes(file(number + 1)).isEmpty()) {
            for (int steps = 0; steps <= disk.stepsOfReuse(next); steps++) {
                note(Kind.KILL_IN_REUSE, disk.afterKillInReuse(next, steps));
                note(Kind.POWER_LOSS, disk.afterPowerLoss(random));
            }
        }
    }

    private void expireAllButTheLastBatch(int number) throws IOException {
        awaitPreparer();
        long position;
        try (QueueReader reader = QueueReader.blocking(endpoint, counters, history)) {
            position = readAll(reader, new BatchCursor());
        }
        history = Progress.at(writer.sequence(), position, writer.volume());
        forced = writer.sequence();
        counters.settle(history);
        counters.expire(position, writer.volume());
        disk.watch(Position.offset(position), end() + ModelDisk.SECTOR);
        disk.observe();
        disk.force(file(number));
        disk.force(countersFile);
        QueueRetention.trim(endpoint.queue(), counters, 1, false);
        disk.observe();
    }

    private void awaitPreparer() {
        await().atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(1))
                .until(() -> !writer.isPreparing());
    }

    /** Returns the position of the last batch. */
    private static long readAll(QueueReader reader, BatchCursor cursor) throws IOException {
        while (!reader.isAtEnd()) {
            reader.release();
            if (reader.next(cursor)) {
                cursor.skipTo(cursor.lastSequence() + 1);
            }
        }
        return cursor.position();
    }

    private void makeCalls() throws IOException {
        boolean isSync = random.nextBoolean();
        try (QueueReader worker = QueueReader.blocking(endpoint, counters, history)) {
            BatchCursor cursor = new BatchCursor();
            do {
                switch (random.nextInt(10)) {
                    case 0 -> commitOrDiscard();
                    case 1 -> endBatchWithItsSector();
                    default -> call();
                }
                if (random.nextInt(8) == 0 && isSync) {
                    forceAsSyncWorker(worker, cursor);
                } else if (random.nextInt(25) == 0 && !isSync) {
                    forceAsStoppingWorker();
                }
            } while (Position.file(counters.tail().end()) < counters.newestFile() || end() < WINDOW / 2);
        }
        // Closes a growing batch, so that the tail's end lies after every batch.
        commit(List.of(payload(1)));
    }

    /** A single call, which grows the last batch if it can. Most calls repeat the length of the one before. */
    private void call() throws IOException {
        callLength = random.nextInt(4) == 0 ? random.nextInt(1, 700) : callLength;
        if (random.nextInt(12) == 0) {
            batch.endGrowth();
        }
        byte[] payload = payload(callLength);
        add(payload);
        mayCrash();
        Map<Integer, ModelDisk.Sector> uncounted = disk.afterKill().get(countersFile);
        if (batch.isGrowing()) {
            writer.grow(batch);
        } else {
            writer.reserve(batch, batch.length());
            writer.startGrowing(batch, 0, Long.MAX_VALUE);
        }
        noteEnqueued(List.of(payload));
        mayCrashAfterEnqueuing(uncounted);
    }

    private void commitOrDiscard() throws IOException {
        batch.endGrowth();
        List<byte[]> payloads = random.ints(random.nextInt(1, 5), 1, 1500)
                .mapToObj(this::payload)
                .toList();
        payloads.forEach(this::add);
        mayCrash();
        if (random.nextInt(3) == 0) {
            batch.discard();
            mayCrash();
        } else {
            Map<Integer, ModelDisk.Sector> uncounted = disk.afterKill().get(countersFile);
            publish(payloads);
            mayCrashAfterEnqueuing(uncounted);
        }
    }

    /** The next commit word is then in another sector, so power loss can keep this batch and lose the zero after it. */
    private void endBatchWithItsSector() throws IOException {
        commit(List.of(payload(1)));
        int framing = BatchLayout.HEADER_BYTES + BatchLayout.RECORD_HEADER_BYTES + AppendOperands.BYTES;
        commit(List.of(payload(ModelDisk.SECTOR - (end() + framing) % ModelDisk.SECTOR)));
        mayCrash();
    }

    private void commit(List<byte[]> payloads) throws IOException {
        batch.endGrowth();
        payloads.forEach(this::add);
        publish(payloads);
    }

    private void add(byte[] payload) {
        batch.put(batch.placeItem(Request.OPERANDS, payload.length), payload, 0, payload.length);
        batch.addItem(Request.OPERANDS, payload.length);
    }

    private void publish(List<byte[]> payloads) throws IOException {
        writer.reserve(batch, batch.length());
        writer.write(batch, 0, writer.checkpoint() + 1);
        batch.clear();
        noteEnqueued(payloads);
    }

    private void noteEnqueued(List<byte[]> payloads) {
        payloads.forEach(payload -> requests.add(Request.of(payload, writer.checkpoint())));
        callEnds.set(requests.size());
    }

    /** As under {@code --sync}: forces what it has read, and only then counts that as applied. */
    private void forceAsSyncWorker(QueueReader worker, BatchCursor cursor) throws IOException {
        long position = readAll(worker, cursor);
        worker.force();
        // The power may fail before the force returns.
        mayCrash();
        disk.force(file(Position.file(position)));
        if (worker.growingCommit() != 0) {
            disk.force(countersFile);
        }
        forced = worker.sequence();
        if (random.nextBoolean()) {
            counters.settle(Progress.at(worker.sequence(), position, worker.volume()));
        }
        mayCrash();
    }

    private void forceAsStoppingWorker() throws IOException {
        QueueRecovery.force(endpoint.target());
        disk.observe();
        disk.forceAll();
        forced = writer.sequence();
        mayCrash();
    }

    private void mayCrashAfterEnqueuing(Map<Integer, ModelDisk.Sector> uncounted) throws IOException {
        mayCrash();
        if (random.nextInt(40) == 0) {
            Map<Path, Map<Integer, ModelDisk.Sector>> files = disk.afterKill();
            files.put(countersFile, uncounted);
            note(Kind.KILL_BEFORE_COUNTING, files);
        }
    }

    private void mayCrash() throws IOException {
        Path current = file(counters.newestFile());
        disk.observe(current);
        disk.observe(countersFile);
        int choice = random.nextInt(80);
        if (choice < 6) {
            note(Kind.POWER_LOSS, disk.afterPowerLoss(random));
        } else if (choice == 6) {
            note(Kind.KILL, disk.afterKill());
        } else if (choice == 7 && Position.file(counters.tail().end()) == counters.newestFile()) {
            Map<Path, Map<Integer, ModelDisk.Sector>> files = disk.afterKill();
            int last = (end() - random.nextInt(8 << 10)) & -ModelDisk.SECTOR;
            for (int sectors = random.nextInt(1, 9); sectors-- > 0; ) {
                int offset = last - sectors * ModelDisk.SECTOR;
                files.get(current).put(offset, disk.oldBytes(current).get(offset));
            }
            note(Kind.LOST_WRITE, files);
        }
    }

    private void note(Kind kind, Map<Path, Map<Integer, ModelDisk.Sector>> files) {
        long promised = kind == Kind.POWER_LOSS ? forced : writer.sequence();
        crashes.add(new Crash(
                kind,
                files,
                history,
                promised,
                writer.sequence(),
                counters.tail().end()));
    }

    @Override
    public void close() {
        writer.close();
        batch.close();
        counters.close();
        lock.close();
    }
}
