package io.rdmo.internal.harness;

import io.rdmo.internal.engine.Durability;
import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;

/** A journal that knows what a power cut could take, and fails if a group is begun before the last is published. */
public final class FakeJournal implements Journal {
    /** Follows the newest record. */
    public interface Listener {
        default void appended(MemorySegment record) {}

        /** No failure that the engine guards against can take the record any more. */
        default void kept() {}

        /** A power cut can take the mark, so this may come again. */
        default void published() {}

        /** Readers are let in again, after the groups that a power cut had hit were run anew. */
        default void redone() {}
    }

    private static final int NONE = -1;
    private static final int MAX_DEFERRED_GROUPS = 6;

    private final Durability durability;
    private final Fuse fuse;
    private final List<MemorySegment> records = new ArrayList<>();
    private int expired;
    private boolean published = true;
    private boolean recordKept = true;
    private boolean markForced = true;
    private boolean earlierMarkForced = true;

    // The number of the first group since the last sync point, counting those that have expired.
    private int firstDeferred = NONE;
    private int firstDeferredOnDisk = NONE;

    private boolean owesRedo;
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

    /** How many groups have been deferred since the last sync point. */
    public int deferredGroups() {
        return firstDeferred == NONE ? 0 : expired + records.size() - firstDeferred;
    }

    /** Whether readers are held off, because power was cut since the last sync point. */
    public boolean owesRedo() {
        return owesRedo;
    }

    public void listen(Listener newListener) {
        listener = newListener;
    }

    /** Deletes all but that many of the newest records and the deferred ones, and returns the deleted. */
    public List<MemorySegment> retain(int newest) {
        List<MemorySegment> oldest =
                records.subList(0, Math.max(0, records.size() - Math.max(newest, deferredGroups())));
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

    /** Takes away only the newest record's mark of being published. */
    public void loseMark() {
        published = false;
    }

    void cutPower(Random random, Predicate<GroupRecord> hasItsBatches) {
        if (!recordKept && (random.nextBoolean() || !hasItsBatches.test(GroupRecord.read(records.getLast())))) {
            // A torn record fails its checksum, and a worker erases one that has outlived its batches.
            loseRecord();
            recordKept = true;
            markForced = earlierMarkForced;
        }
        if (!markForced && random.nextBoolean()) {
            loseMark();
        }
        firstDeferred = random.nextBoolean() ? firstDeferred : firstDeferredOnDisk;
        firstDeferred = deferredGroups() == 0 ? NONE : firstDeferred;
        owesRedo = firstDeferred != NONE;
        keepAll();
    }

    /** Makes a sync point without an engine. All else must have been forced. */
    void forceAll() {
        firstDeferred = NONE;
        keepAll();
    }

    void dieAfterNextAppend() {
        dieAfterAppend = true;
    }

    @Override
    public Last last() {
        return records.isEmpty() ? null : new Last(records.getLast(), published);
    }

    @Override
    public List<MemorySegment> recordsToRedo() {
        return owesRedo ? List.copyOf(records.subList(firstDeferred - expired, records.size())) : List.of();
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
        earlierMarkForced = markForced;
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
        keepAll();
        fuse.step();
    }

    @Override
    public void forceAlongWith(Runnable forceBatches) {
        forceBatches.run();
        force();
    }

    @Override
    public void markDeferred() {
        firstDeferred = firstDeferred == NONE ? expired + records.size() - 1 : firstDeferred;
        fuse.step();
    }

    @Override
    public boolean needsSyncPoint(int length) {
        return deferredGroups() >= MAX_DEFERRED_GROUPS;
    }

    @Override
    public void markSyncPoint() {
        firstDeferred = NONE;
        firstDeferredOnDisk = NONE;
        if (owesRedo) {
            owesRedo = false;
            listener.redone();
        }
        fuse.step();
    }

    private void keepAll() {
        keepRecord();
        markForced = true;
        firstDeferredOnDisk = firstDeferred;
    }

    private void keepRecord() {
        if (!recordKept) {
            recordKept = true;
            listener.kept();
        }
    }
}
