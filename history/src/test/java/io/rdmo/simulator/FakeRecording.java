package io.rdmo.simulator;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.harness.FakeJournal;
import io.rdmo.internal.harness.Initiator;
import io.rdmo.internal.history.Recording;
import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.request.BatchCursor;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A rig's journal and queues, as history reads them. An entry's position is its group's number, plus 1. */
record FakeRecording(FakeJournal journal, List<Initiator> initiators) implements Recording {
    @Override
    public long newest() {
        return (long) journal.expired() + journal.records().size();
    }

    @Override
    public Entry after(long position, long end) {
        long next = Math.max(position, journal.expired()) + 1;
        return next <= end ? at(next) : null;
    }

    @Override
    public Entry at(long position) {
        MemorySegment record = journal.records().get((int) position - journal.expired() - 1);
        return new Entry(position, 0, position < newest() || journal.isPublished(), GroupRecord.read(record));
    }

    @Override
    public BatchCursor find(long endpoint, long sequence, long from, long to) {
        return initiators.get((int) endpoint - 1).queue().find(sequence, from, to);
    }

    @Override
    public String whyLost(long endpoint) {
        return "damaged";
    }

    @Override
    public boolean isComplete() {
        return journal.expired() == 0;
    }

    @Override
    public boolean startsBlank(int generation) {
        return isComplete();
    }

    @Override
    public Map<Long, Long> applied() {
        return initiators.stream().collect(Collectors.toMap(Initiator::id, Initiator::applied));
    }

    @Override
    public String nameOf(long endpoint) {
        return "e" + endpoint;
    }
}
