package io.rdmo.internal.history;

import io.rdmo.internal.queue.QueueEraser;
import io.rdmo.internal.queue.QueueFile;
import io.rdmo.internal.queue.QueueLayout;
import io.rdmo.internal.queue.QueueRecovery;
import io.rdmo.internal.queue.QueueScanner;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.worker.QueueRetention;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Trims an export's queue, whose files were copied unchanged, to the batches that belong in the export. */
public final class ExportedQueue {
    private ExportedQueue() {}

    /** Restores the commit word with which a growing batch was read, whatever word was copied. */
    public static void setCommit(EndpointStore copy, long position, long word) throws IOException {
        Path file = QueueLayout.find(copy.queue(), Position.file(position));
        if (Files.exists(file)) {
            QueueEraser.storeCommit(file, Position.offset(position), word);
        }
    }

    /** Erases expired batches, and lost batches too if the queue has not been repaired since a reboot. */
    public static void scrub(EndpointStore copy) throws IOException {
        try (Counters counters = copy.counters()) {
            if (!copy.agreesWithQueue(counters)) {
                counters.setOpen(true);
                QueueRecovery.repair(copy, counters);
                deleteLost(copy.queue());
            }
            passExpired(copy.queue(), counters);
            QueueRetention.trim(copy.queue(), counters, 0, false);
            long start = counters.historyStart();
            QueueEraser.eraseBefore(QueueLayout.find(copy.queue(), Position.file(start)), Position.offset(start));
        }
    }

    private static void deleteLost(Path queue) throws IOException {
        for (Path part : QueueLayout.parts(queue).values()) {
            for (Path file : Disk.list(part)) {
                if (file.toString().endsWith(QueueRecovery.LOST)) {
                    Files.delete(file);
                }
            }
        }
    }

    /** History starts on the last batch of the last group that expired, which a later group may not need. */
    private static void passExpired(Path queue, Counters counters) throws IOException {
        long start = counters.historyStart();
        if (start == 0) {
            return;
        }
        try (QueueFile file = new QueueFile(queue, counters.id(), Position.file(start))) {
            int offset = Position.offset(start);
            QueueScanner scanner = file.scanFrom(offset);
            if (scanner.findBatch() && scanner.offset() == offset) {
                BatchCursor batch = new BatchCursor();
                scanner.open(batch);
                if (batch.volumeAfter() <= counters.expiredVolume()) {
                    counters.setExpiredCheckpoint(batch.checkpoint());
                    counters.expire(
                            scanner.isGrowing()
                                    ? Position.of(file.number + 1, 0)
                                    : Position.of(file.number, scanner.nextOffset()),
                            batch.volumeAfter());
                }
            }
        } catch (Damage reportedByTheCheckOfTheCopy) {
            return;
        }
    }
}
