package io.rdmo.internal.harness;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.engine.Journal;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A journal that knows what a power cut could take, and fails if a group is begun before the last is published. */
public final class FakeJournal implements Journal {
    /** Follows the newest record. */
    public interface Listener {
        default void appended(MemorySegment record) {}

        /** No failure that the engine guards against can take the record any more. */
        default void kept() {}

        /** A power cut can take the mark, so this may come again. */
        default void published() {}
    }

    private final Durability durability;
    private final Fuse fuse;
    private final List<MemorySegment> records = new ArrayList<>();
    private int expired;
    private boolean published = true;
    private boolean recordKept = true;
    private boolean markForced = true;
    private boolean dieAfterAppend;
    private Listener listener = new Listener() {};

    FakeJournal(Durability durability, Fuse fuse) {
        this.durability = durability;
        this.fuse = fuse;
    }

    public List<MemorySegment> records() {
        return List.copyOf(records);
    }

    /** How many records have been deleted from its start. */
    public int expired() {
        return expired;
    }

    public boolean isPublished() {
        return published;
    }

    public void listen(Listener newListener) {
        listener = newListener;
    }

    /** Deletes all but that many of the newest records, and returns the deleted. */
    public List<MemorySegment> retain(int newest) {
        List<MemorySegment> oldest = records.subList(0, Math.max(0, records.size() - newest));
        List<MemorySegment> deleted = List.copyOf(oldest);
        oldest.clear();
        expired += deleted.size();
        return deleted;
    }

    /** Takes the newest record away, as a power cut can if it was not forced. */
    public void loseRecord() {
        records.removeLast();
        published = true;
    }

    /** Likewise for its mark alone. */
    public void loseMark() {
        published = false;
    }

    void cutPower(Random random) {
        if (!recordKept && random.nextBoolean()) {
            // A torn record fails its checksum, so it is as good as lost.
            loseRecord();
            recordKept = true;
        } else if (!markForced && random.nextBoolean()) {
            loseMark();
        }
        keepRecord();
        markForced = true;
    }

    void dieAfterNextAppend() {
        dieAfterAppend = true;
    }

    @Override
    public Last last() {
        return records.isEmpty() ? null : new Last(records.getLast(), published);
    }

    @Override
    public void append(MemorySegment record, int length) {
        if (!published) {
            throw new AssertionError("a group was journalled before the last was published");
        }
        fuse.step();
        records.add(MemorySegment.ofArray(record.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE)));
        published = false;
        recordKept = false;
        listener.appended(records.getLast());
        if (durability == Durability.PROCESS_CRASH) {
            keepRecord();
        }
        if (dieAfterAppend) {
            dieAfterAppend = false;
            throw new Fuse.Crash();
        }
        fuse.step();
    }

    @Override
    public void markPublished() {
        if (published) {
            throw new AssertionError("the group is published already");
        }
        fuse.step();
        published = true;
        markForced = false;
        listener.published();
        fuse.step();
    }

    @Override
    public void force() {
        fuse.step();
        keepRecord();
        markForced = true;
        fuse.step();
    }

    private void keepRecord() {
        if (!recordKept) {
            recordKept = true;
            listener.kept();
        }
    }
}
