package io.rdmo.internal.queue;

import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.request.Progress;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Counters.Tail;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.MemoFile;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;

/** Makes a writer's counters agree with its queue again. The caller holds the lock of the endpoint's files. */
public final class QueueRecovery {
    public static final String LOST = ".lost";

    private QueueRecovery() {}

    /** Repairs the counters. Does nothing after a clean close, unless a reboot or a copy has followed. */
    public static void repair(EndpointStore endpoint, Counters counters) throws IOException {
        if (!endpoint.agreesWithQueue(counters)) {
            afterRebootOrCopy(endpoint, counters);
        } else if (counters.isOpen()) {
            afterDeath(endpoint, counters);
        }
    }

    /** A writer can die before it counts a call, in the middle of a batch, or while it prepares a file. */
    private static void afterDeath(EndpointStore endpoint, Counters counters) throws IOException {
        End found = readOn(endpoint, counters, counters.tail());
        store(found.tail, counters);
        counters.setReusingPart(0);
        int newest = counters.newestFile();
        Map.Entry<Integer, Path> part = QueueLayout.parts(endpoint.queue()).floorEntry(newest);
        if (part == null) {
            return;
        }
        SpareQueueFiles.delete(part.getValue());
        Files.deleteIfExists(QueueLayout.inPart(part.getValue(), newest + 1));
        // Damage is left as it is, for an operator to skip.
        for (int number = Position.file(found.bytesEnd); found.isClean && number <= newest; number++) {
            int from = number == Position.file(found.bytesEnd) ? Position.offset(found.bytesEnd) : 0;
            QueueEraser.eraseFrom(QueueLayout.find(endpoint.queue(), number), from);
        }
    }

    /** Forces a target's files, and records the forced tail of each endpoint that has a backlog or a writer. */
    public static void force(TargetStore target) throws IOException {
        target.force();
        for (String name : target.endpointNames()) {
            forceBacklog(target.endpoint(name));
        }
    }

    private static void forceBacklog(EndpointStore endpoint) throws IOException {
        Counters counters;
        try {
            counters = endpoint.counters();
        } catch (IOException haltedOrGone) {
            return;
        }
        try (counters) {
            Tail tail = counters.tail();
            boolean hasBacklog = tail.volume() > counters.appliedVolume();
            if ((hasBacklog || counters.isOpen()) && endpoint.agreesWithQueue(counters)) {
                long growing = growingCommit(endpoint, counters, tail.end());
                endpoint.force();
                if (growing != 0) {
                    counters.noteForcedCommit(tail.end(), growing);
                }
                counters.setForcedTail(tail);
            }
        }
    }

    /** The commit word at a tail's end, or 0 if no batch is there. */
    private static long growingCommit(EndpointStore endpoint, Counters counters, long position) throws IOException {
        try (QueueFile file = new QueueFile(endpoint.queue(), counters.id(), Position.file(position))) {
            int offset = Position.offset(position);
            return CommitWord.isMarked(file.header(offset)) ? file.commit(offset) : 0;
        } catch (Damage expiredOrDamaged) {
            return 0;
        }
    }

    /** Restores a batch's forced commit word, if a later word reached the disk without the bytes that it covers. */
    private static void restore(EndpointStore endpoint, Counters counters, Counters.ForcedCommit forced)
            throws IOException {
        int number = Position.file(forced.position());
        int offset = Position.offset(forced.position());
        Path path = QueueLayout.find(endpoint.queue(), number);
        if (number == 0 || !Files.exists(path)) {
            return;
        }
        try (QueueFile file = new QueueFile(endpoint.queue(), counters.id(), number)) {
            long stored = growingCommit(endpoint, counters, forced.position());
            boolean isBehind = CommitWord.addedBytes(stored) < CommitWord.addedBytes(forced.word());
            if ((stored == 0 || isBehind || !file.isWhole(offset, stored)) && file.isWhole(offset, forced.word())) {
                QueueEraser.storeCommit(path, offset, forced.word());
                Disk.force(path);
            }
        }
    }

    /** Repairs the counters, but only after a reboot or in a copy. Takes the lock of the endpoint's files itself. */
    public static void repairAfterRebootOrCopy(EndpointStore endpoint, Counters counters) throws IOException {
        if (!endpoint.agreesWithQueue(counters) && !endpoint.whileIdle(() -> repair(endpoint, counters))) {
            throw new IOException("the first writer of " + endpoint
                    + " since the machine restarted, or its files were copied, is still opening it");
        }
    }

    /**
     * Any unforced page may have been lost, or copied before it was written, so the queue ends at the first break in
     * its batches.
     */
    private static void afterRebootOrCopy(EndpointStore endpoint, Counters counters) throws IOException {
        NavigableMap<Integer, Path> parts = QueueLayout.parts(endpoint.queue());
        if (!parts.isEmpty()) {
            int newest =
                    QueueLayout.numbers(parts.lastEntry().getValue()).stream().reduce(parts.lastKey(), Math::max);
            counters.setNewestFile(Math.max(newest, counters.newestFile()));
        }
        counters.setReusingPart(0);
        for (Path part : parts.values()) {
            SpareQueueFiles.delete(part);
        }
        for (Counters.ForcedCommit forced : counters.forcedCommits()) {
            restore(endpoint, counters, forced);
        }
        Tail claimed = counters.tail();
        boolean hasRebooted = !endpoint.target().isThisBoot(counters.boot());
        // A copy of a closed endpoint should have all its batches, so a break in such a copy is damage, not the end.
        Tail forced = hasRebooted || counters.isOpen() ? counters.forcedTail() : claimed;
        Progress applied = counters.progress();
        long checkpoint = claimed.volume() == applied.volume ? claimed.checkpoint() : counters.expiredCheckpoint();
        End end = forced.volume() > applied.volume
                ? readOn(endpoint, counters, forced)
                : readOn(endpoint, counters, applied, checkpoint);
        Tail found = end.tail;
        boolean isShort = found.sequence() < claimed.sequence();
        // Before the tail is stored, since a repair that starts again would then find nothing missing.
        MemoFile.recover(endpoint, counters, found.checkpoint(), isShort);
        endpoint.gaps().forgetBeyond(found.volume());
        if (isShort) {
            endpoint.gaps()
                    .add(Gap.withoutRequests("requests " + (found.sequence() + 1) + " to " + claimed.sequence()
                            + (hasRebooted
                                    ? " had not reached the disk when the machine restarted"
                                    : " are not in this copy of the queue")
                            + "; their sequences are used again"));
        }
        setAside(parts, Position.file(found.end()));
        if (found.volume() < claimed.volume() || counters.isOpen()) {
            // Erase the rest of the file, where skipping later damage would otherwise search for batches.
            Path last = QueueLayout.find(endpoint.queue(), Position.file(end.bytesEnd));
            QueueEraser.eraseFrom(last, Position.offset(end.bytesEnd));
            Disk.forceTree(last);
        }
        store(found, counters);
        counters.limitSurvivors(found.sequence(), found.volume());
        counters.setOpen(false);
        endpoint.setAgreesWithQueue(counters);
        counters.force();
    }

    /** Renames the files after the break, whose whole batches must never be mistaken for the queue's new batches. */
    private static void setAside(NavigableMap<Integer, Path> parts, int lastKept) throws IOException {
        for (Path part : parts.values()) {
            for (int number : QueueLayout.numbers(part)) {
                if (number > lastKept) {
                    Path file = QueueLayout.inPart(part, number);
                    Files.move(file, file.resolveSibling(file.getFileName() + LOST));
                    Disk.force(part);
                }
            }
        }
    }

    /** @param isClean whether nothing after the tail looks like damage */
    private record End(Tail tail, long bytesEnd, boolean isClean) {}

    private static End readOn(EndpointStore endpoint, Counters counters, Tail known) throws IOException {
        return readOn(endpoint, counters, known.asProgress(), known.checkpoint());
    }

    /** Reads to the last reachable batch and returns its end, or the starting point if no batch is reachable. */
    private static End readOn(EndpointStore endpoint, Counters counters, Progress from, long knownCheckpoint)
            throws IOException {
        long checkpoint = knownCheckpoint;
        boolean isClean = true;
        try (QueueReader reader = QueueReader.blocking(endpoint, counters, from)) {
            try {
                for (BatchCursor batch = new BatchCursor(); reader.next(batch); reader.release()) {
                    checkpoint = batch.isGap() ? checkpoint : batch.checkpoint();
                }
            } catch (Damage end) {
                // What follows was either enqueued by a call that never returned, or lost when the machine went down.
                isClean = false;
            }
            // A sequence that has run is never given to another request.
            Tail tail = new Tail(
                    Math.max(reader.sequence(), counters.appliedSequence()),
                    Math.max(reader.volume(), counters.appliedVolume()),
                    checkpoint,
                    reader.end());
            return new End(tail, reader.bytesEnd(), isClean && !reader.hasSuspect());
        }
    }

    private static void store(Tail tail, Counters counters) {
        counters.setTail(tail.sequence(), tail.volume(), tail.checkpoint(), tail.end());
    }
}
