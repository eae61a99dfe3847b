package io.rdmo.internal.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.internal.engine.Journal;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A journal that keeps every record, and fails if a group is begun before the last is published. */
public final class FakeJournal implements Journal {
    private final Fuse fuse;
    private final List<MemorySegment> records = new ArrayList<>();
    private boolean published = true;
    private boolean dieAfterAppend;
    private Consumer<MemorySegment> listener = _ -> {};

    FakeJournal(Fuse fuse) {
        this.fuse = fuse;
    }

    public List<MemorySegment> records() {
        return List.copyOf(records);
    }

    /** Hears of each record once, when it is marked published. */
    public void onPublished(Consumer<MemorySegment> newListener) {
        listener = newListener;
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
        assertThat(published).as("the group before is published").isTrue();
        fuse.step();
        records.add(MemorySegment.ofArray(record.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE)));
        published = false;
        if (dieAfterAppend) {
            dieAfterAppend = false;
            throw new Fuse.Crash();
        }
        fuse.step();
    }

    @Override
    public void markPublished() {
        assertThat(published).as("the group is published already").isFalse();
        fuse.step();
        published = true;
        listener.accept(records.getLast());
        fuse.step();
    }

    @Override
    public void force() {
        fuse.step();
    }
}
