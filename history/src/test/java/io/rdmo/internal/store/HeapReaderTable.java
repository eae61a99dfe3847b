package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.RingLayout;
import java.lang.foreign.MemorySegment;

/** The production {@link ReaderTable} on the heap, with a copy of its ring's head and tail. Readers go by number. */
public final class HeapReaderTable {
    private final MemorySegment header = MemorySegment.ofArray(new long[RingLayout.DATA / Long.BYTES]);
    private final ReaderTable table =
            new ReaderTable(header, MemorySegment.ofArray(new long[ReaderTable.BYTES / Long.BYTES]));

    /** Takes the ring's words, and reclaims what power loss has undone, as a reader does when it attaches. */
    public void attach(long headWord, long tail) {
        header.set(I64, RingLayout.HEAD, headWord);
        header.set(I64, RingLayout.TAIL, tail);
        table.reclaim();
    }

    public long headWord() {
        return header.get(I64, RingLayout.HEAD);
    }

    public void create(int reader, boolean atTail) {
        table.add("r" + reader, atTail);
        table.placeNewReaders();
        table.reclaim();
    }

    public void drop(int reader) {
        table.remove(table.find("r" + reader));
        table.reclaim();
    }

    public void release(int reader, long position) {
        table.setPosition(table.find("r" + reader), position);
        table.reclaim(position);
    }

    public long position(int reader) {
        return table.positionAbove(table.find("r" + reader), RingLayout.head(headWord()));
    }
}
