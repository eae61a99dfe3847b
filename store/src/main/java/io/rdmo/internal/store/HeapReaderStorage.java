package io.rdmo.internal.store;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Keeps the locks and the table of a ring that has no file, and that only this process can therefore read. */
final class HeapReaderStorage implements ReaderStorage {
    /** What the users of one ring share. Its monitor guards the locks. */
    static final class Shared {
        private final Map<Long, HeapReaderStorage> holders = new HashMap<>();
        private volatile @Nullable MemorySegment table;
    }

    private final Shared shared;

    HeapReaderStorage(Shared shared) {
        this.shared = shared;
    }

    @Override
    public boolean tryLock(long first, int count) {
        synchronized (shared) {
            if (isHeld(first, count)) {
                return false;
            }
            LongStream.range(first, first + count).forEach(number -> shared.holders.put(number, this));
            return true;
        }
    }

    @Override
    public void unlock(long number) {
        synchronized (shared) {
            shared.holders.remove(number, this);
        }
    }

    @Override
    public boolean isHeld(long first, int count) {
        synchronized (shared) {
            return LongStream.range(first, first + count)
                    .anyMatch(number -> !equals(shared.holders.getOrDefault(number, this)));
        }
    }

    @Override
    public @Nullable MemorySegment mapTable(Arena arena) {
        return shared.table;
    }

    @Override
    public @Nullable MemorySegment copyTable() {
        MemorySegment table = shared.table;
        return table == null ? null : copyOf(table);
    }

    @Override
    public void writeTable(byte[] table) {
        shared.table = copyOf(MemorySegment.ofArray(table));
    }

    private static MemorySegment copyOf(MemorySegment table) {
        return Arena.ofAuto().allocate(table.byteSize(), Long.BYTES).copyFrom(table);
    }

    @Override
    public void removeTable() {
        shared.table = null;
    }

    @Override
    public void close() {
        synchronized (shared) {
            shared.holders.values().removeIf(this::equals);
        }
    }
}
