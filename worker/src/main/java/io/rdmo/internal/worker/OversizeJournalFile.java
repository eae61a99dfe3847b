package io.rdmo.internal.worker;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.journal.JournalFile;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.worker.ExpiryHorizons.Horizon;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;

/**
 * A journal file written under a larger history limit, weighed entry by entry so that its start can expire. The whole
 * file would expire only after new history, for which a full disk has no room. One thread uses an instance.
 */
final class OversizeJournalFile implements AutoCloseable {
    /** @param weightBefore the disk that the earlier entries and their batches take */
    private record Entry(int offset, long weightBefore) {}

    private final JournalFile file;
    private final LongFunction<Horizon> expired;
    private final ExpiryHorizons reached = new ExpiryHorizons();
    private final List<Entry> entries = new ArrayList<>();
    private long weight;

    /**
     * @param newest the position of the journal's newest entry
     * @param expired where the history of each endpoint starts
     */
    OversizeJournalFile(Path path, int number, long newest, LongFunction<Horizon> expired) throws IOException {
        this.expired = expired;
        file = new JournalFile(path, number);
        try {
            for (int offset = JournalFile.FIRST_ENTRY;
                    Position.of(number, offset) <= newest && file.isWhole(offset);
                    offset = file.claimedEnd(offset)) {
                entries.add(new Entry(offset, weight));
                weight += file.claimedEnd(offset) - offset;
                visit(offset, this::addBatches);
            }
        } catch (RuntimeException | InternalError e) {
            file.close();
            throw e;
        }
    }

    private void addBatches(long endpoint, long sequence, long position, long volume) {
        Horizon before = reached.byEndpoint().computeIfAbsent(endpoint, expired::apply);
        if (volume > before.volume()) {
            int files = Math.max(0, Position.file(position) - Position.file(before.position()));
            weight += volume - before.volume() + files * QueueRetention.FILE_OVERHEAD_BYTES;
            reached.visit(endpoint, sequence, position, volume);
        }
    }

    /** The offset of the newest entry from which the file still weighs {@code bytes}, or else of the first entry. */
    int startThatKeeps(long bytes) {
        return entries.reversed().stream()
                .filter(entry -> weight - entry.weightBefore >= bytes)
                .mapToInt(Entry::offset)
                .findFirst()
                .orElse(JournalFile.FIRST_ENTRY);
    }

    long weightFrom(int offset) {
        return entries.stream()
                .filter(entry -> entry.offset >= offset)
                .mapToLong(entry -> weight - entry.weightBefore)
                .findFirst()
                .orElse(0);
    }

    ExpiryHorizons horizonsBefore(int offset) {
        ExpiryHorizons horizons = new ExpiryHorizons();
        entries.stream().takeWhile(entry -> entry.offset < offset).forEach(entry -> visit(entry.offset, horizons));
        return horizons;
    }

    private void visit(int offset, GroupRecord.EndpointVisitor visitor) {
        MemorySegment record = file.record(offset);
        GroupRecord.visitEndpoints(record, 0, record.byteSize(), visitor);
    }

    @Override
    public void close() {
        file.close();
    }
}
