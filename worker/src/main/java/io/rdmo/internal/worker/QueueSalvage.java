package io.rdmo.internal.worker;

import io.rdmo.internal.queue.QueueFile;
import io.rdmo.internal.queue.QueueLayout;
import io.rdmo.internal.queue.QueueReader;
import io.rdmo.internal.queue.QueueRecovery;
import io.rdmo.internal.queue.QueueScanner;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.store.Counters;
import io.rdmo.internal.store.Counters.Tail;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.EndpointStore;
import io.rdmo.internal.store.Gap;
import io.rdmo.internal.store.GapFile;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the damage in an endpoint's backlog, and records a gap over each damaged stretch. It changes no batch. */
public final class QueueSalvage {
    private final EndpointStore endpoint;
    private final Counters counters;
    private final QueueReader reader;
    private final BatchCursor batch = new BatchCursor();

    private QueueSalvage(EndpointStore endpoint, Counters counters, QueueReader reader) {
        this.endpoint = endpoint;
        this.counters = counters;
        this.reader = reader;
    }

    /** Returns the new gaps. A worker and a writer may both be running. */
    public static List<Gap> skipDamage(EndpointStore endpoint) throws IOException {
        try (Counters counters = endpoint.counters()) {
            endpoint.whileIdle(() -> QueueRecovery.repair(endpoint, counters));
            if (counters.tail().volume() <= counters.appliedVolume()) {
                return List.of();
            }
            try (QueueReader reader = QueueReader.blocking(endpoint, counters, counters.progress())) {
                return new QueueSalvage(endpoint, counters, reader).run();
            }
        }
    }

    private List<Gap> run() throws IOException {
        List<Gap> found = new ArrayList<>();
        long enqueued = counters.tail().volume();
        while (reader.volume() < enqueued) {
            try {
                if (!reader.next(batch)) {
                    reader.checkEnd();
                }
                reader.release();
            } catch (Damage damage) {
                if (counters.appliedVolume() > reader.volume()) {
                    // A worker has run the batch, so it was intact, or has expired since.
                    reader.catchUp(counters.progress());
                    continue;
                }
                requireRoom();
                Gap gap = measure(damage);
                endpoint.gaps().add(gap);
                reader.setGaps(endpoint.gaps().read());
                found.add(gap);
            }
        }
        if (!found.isEmpty()) {
            endpoint.announce();
        }
        return found;
    }

    /** Throws if another gap would evict one that the worker has yet to reach, where it would halt again. */
    private void requireRoom() throws IOException {
        List<Gap> recorded = endpoint.gaps().read();
        if (recorded.size() == GapFile.MAX_GAPS && recorded.getFirst().volumeAfter() > counters.appliedVolume()) {
            endpoint.announce();
            throw new IOException(endpoint + " has more damage than " + GapFile.MAX_GAPS
                    + " gaps cover: let a worker get past those, then skip again");
        }
    }

    /** The gap reaches to the next whole batch, or else over all that has been enqueued. */
    private Gap measure(Damage damage) throws IOException {
        Tail tail = counters.tail();
        int lastFile = Position.file(tail.end());
        for (int number = Position.file(reader.end()); number <= lastFile; number++) {
            int from = number == Position.file(reader.end()) ? Position.offset(reader.end()) : 0;
            int to = number == lastFile ? Position.offset(tail.end()) : QueueLayout.BYTES;
            Gap gap = findBatch(number, from, to, damage);
            if (gap != null) {
                return gap;
            }
        }
        counters.condemnFile(lastFile);
        Path last = QueueLayout.find(endpoint.queue(), lastFile);
        boolean isWhole = Files.exists(last) && Files.size(last) >= QueueLayout.BYTES;
        return gap(tail.sequence(), tail.volume(), isWhole ? tail.end() : Position.of(lastFile + 1, 0), damage);
    }

    private @Nullable Gap findBatch(int number, int from, int to, Damage damage) throws IOException {
        QueueFile file;
        try {
            file = new QueueFile(endpoint.queue(), counters.id(), number);
        } catch (Damage missing) {
            return null;
        }
        try (file) {
            for (QueueScanner scanner = file.scanFrom(from);
                    scanner.searchBatch(to, batch);
                    scanner = file.scanFrom(scanner.offset() + Integer.BYTES)) {
                if (followsOn()) {
                    return gap(
                            batch.sequence() - 1, batch.volumeBefore(), Position.of(number, scanner.offset()), damage);
                }
            }
            return null;
        }
    }

    private boolean followsOn() {
        // A payload may itself hold the image of a batch of version 1, whose checksum is not tied to its place.
        return batch.sequence() > reader.sequence()
                && batch.volumeBefore() >= reader.volume()
                && (batch.volumeBefore() > reader.volume() || batch.sequence() == reader.sequence() + 1)
                && batch.volumeBefore() <= counters.tail().volume()
                && batch.sequence() <= counters.tail().sequence() + 1;
    }

    private Gap gap(long lastSequence, long volumeAfter, long resume, Damage damage) {
        long first = reader.sequence() + 1;
        String loss = lastSequence < first ? "no request was lost" : "lost requests " + first + " to " + lastSequence;
        String cause = String.valueOf(damage.getMessage()).replaceFirst("; requests .* cannot run$", "");
        return new Gap(
                System.currentTimeMillis(),
                first,
                lastSequence,
                reader.volume(),
                volumeAfter,
                resume,
                loss + ": " + cause);
    }
}
