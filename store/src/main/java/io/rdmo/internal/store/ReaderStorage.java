package io.rdmo.internal.store;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Where a ring keeps its readers' locks and its {@link ReaderTable}. Each instance is one holder of locks, and closing
 * it frees them. One thread uses an instance at a time.
 */
sealed interface ReaderStorage extends AutoCloseable permits FileReaderStorage, HeapReaderStorage {
    /** Opens a ring's storage. A caller that takes no lock and only copies the table needs no write permission. */
    static ReaderStorage open(StoredRegion ring, boolean writes) throws IOException {
        ExposedBuffer fileless = ring.file().equals(StoredRegion.NO_FILE) ? ring.own() : null;
        return fileless != null
                ? new HeapReaderStorage(fileless.readers())
                : new FileReaderStorage(ring.file(), ring.size(), writes);
    }

    /** Takes that many locks, or none if another holds one of them. */
    boolean tryLock(long first, int count) throws IOException;

    void unlock(long number) throws IOException;

    /** Whether another holds any of those locks. */
    boolean isHeld(long first, int count) throws IOException;

    /** The live table, or null if there is none. Use it only under a lock that keeps the table from being removed. */
    @Nullable
    MemorySegment mapTable(Arena arena) throws IOException;

    /** A copy of the table, or null if there is none. Needs no lock. */
    @Nullable
    MemorySegment copyTable() throws IOException;

    /** Stores those bytes as the table, so that they survive power loss. */
    void writeTable(byte[] table) throws IOException;

    void removeTable() throws IOException;

    @Override
    void close();
}
