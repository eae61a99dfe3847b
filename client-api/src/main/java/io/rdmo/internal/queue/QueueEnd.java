package io.rdmo.internal.queue;

import io.rdmo.internal.request.Progress;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Counters.Tail;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gaps.Gap;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.NavigableMap;

/** Makes a writer's counters agree with its queue again. The caller holds the lock of the endpoint's files. */
public final class QueueEnd {
    private QueueEnd() {}

    /** Does nothing if the last writer closed the endpoint, and neither a restart nor a copy has come since. */
    public static void mend(EndpointStore endpoint, Counters counters) throws IOException {
        if (!endpoint.agreesWithQueue(counters)) {
            afterRebootOrCopy(endpoint, counters);
        } else if (counters.isOpen()) {
            // A writer can die between a batch and its counters.
            store(readOn(endpoint, counters, counters.tail()), counters);
        }
    }

    /** Takes the lock itself, and does nothing unless the machine has restarted, or the files are a copy. */
    public static void mendAfterRebootOrCopy(EndpointStore endpoint, Counters counters) throws IOException {
        if (!endpoint.agreesWithQueue(counters) && !endpoint.whileIdle(() -> mend(endpoint, counters))) {
            throw new IOException("the first writer of " + endpoint
                    + " since the machine restarted, or its files were copied, is still opening it");
        }
    }

    /**
     * Any page of what was not forced may have been lost, or copied before it was written, so the queue ends where its
     * batches first break off.
     */
    private static void afterRebootOrCopy(EndpointStore endpoint, Counters counters) throws IOException {
        NavigableMap<Integer, Path> parts = QueueFiles.parts(endpoint.queue());
        if (!parts.isEmpty()) {
            int newest =
                    QueueFiles.numbers(parts.lastEntry().getValue()).stream().reduce(parts.lastKey(), Math::max);
            counters.setNewestFile(Math.max(newest, counters.newestFile()));
        }
        Tail claimed = counters.tail();
        boolean hasRebooted = !endpoint.target().isThisBoot(counters.boot());
        // A copy of a closed endpoint should have all its batches, so there too a break is damage, and never the end.
        Tail forced = hasRebooted || counters.isOpen() ? counters.forcedTail() : claimed;
        Progress applied = counters.progress();
        long checkpoint = claimed.volume() == applied.volume ? claimed.checkpoint() : counters.expiredCheckpoint();
        Tail found = forced.volume() > applied.volume
                ? readOn(endpoint, counters, forced)
                : readOn(endpoint, counters, applied, checkpoint);
        endpoint.gaps().forgetBeyond(found.volume());
        if (found.sequence() < claimed.sequence()) {
            endpoint.gaps()
                    .add(Gap.told("requests " + (found.sequence() + 1) + " to " + claimed.sequence()
                            + (hasRebooted
                                    ? " had not reached the disk when the machine restarted"
                                    : " are not in this copy of the queue")
                            + "; their sequences are used again"));
        }
        setAside(parts, Position.file(found.end()));
        if (found.volume() < claimed.volume()) {
            eraseFrom(endpoint.queue(), found.end());
        }
        store(found, counters);
        counters.limitSurvivors(found.sequence(), found.volume());
        counters.setOpen(false);
        endpoint.setAgreesWithQueue(counters);
        counters.force();
    }

    /** A later file may hold whole batches from beyond the break, which must never be taken for their successors. */
    private static void setAside(NavigableMap<Integer, Path> parts, int lastKept) throws IOException {
        for (Path part : parts.values()) {
            for (int number : QueueFiles.numbers(part)) {
                if (number > lastKept) {
                    Path file = QueueFiles.inPart(part, number);
                    Files.move(file, file.resolveSibling(file.getFileName() + ".lost"));
                    Disk.force(part);
                }
            }
        }
    }

    /** Erases the rest of the file that has the break, where a skip past later damage would look for batches. */
    private static void eraseFrom(Path queue, long position) throws IOException {
        Path path = QueueFiles.find(queue, Position.file(position));
        if (Files.exists(path)) {
            try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
                long size = file.length();
                file.setLength(Math.min(size, Position.offset(position)));
                file.setLength(size);
                file.getFD().sync();
            }
        }
    }

    private static Tail readOn(EndpointStore endpoint, Counters counters, Tail known) throws IOException {
        Progress from = new Progress();
        from.position = known.end();
        from.sequence = known.sequence();
        from.volume = known.volume();
        return readOn(endpoint, counters, from, known.checkpoint());
    }

    /** The last batch that can be reached, or where it started if there is none. */
    private static Tail readOn(EndpointStore endpoint, Counters counters, Progress from, long knownCheckpoint)
            throws IOException {
        long checkpoint = knownCheckpoint;
        try (QueueReader reader = QueueReader.blocking(endpoint, counters, from)) {
            try {
                for (Request batch = new Request(); reader.next(batch); reader.release()) {
                    checkpoint = batch.isGap() ? checkpoint : batch.checkpoint();
                }
            } catch (Damage end) {
                // No call that enqueued what follows has returned, or else its bytes did not outlive the machine.
            }
            // A sequence that has run is never given to another request.
            return new Tail(
                    Math.max(reader.sequence(), counters.appliedSequence()),
                    Math.max(reader.volume(), counters.appliedVolume()),
                    checkpoint,
                    reader.end());
        }
    }

    private static void store(Tail tail, Counters counters) {
        counters.setTail(tail.sequence(), tail.volume(), tail.checkpoint(), tail.end());
    }
}
