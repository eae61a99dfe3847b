package io.rdmo.internal.store;

import static io.rdmo.internal.memory.RingLayout.FIRST_SLOT_LOCK;
import static io.rdmo.internal.memory.RingLayout.HEAD;
import static io.rdmo.internal.memory.RingLayout.READER_LOCK;
import static io.rdmo.internal.memory.RingLayout.TABLE_LOCK;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one process that may change which readers a ring has, until the editor is closed. One thread uses an editor.
 *
 * <p>A ring gets its first named reader in four steps, each of them forced: the header goes to version 2, the table is
 * added, the head is marked {@link RingLayout#NAMED}, and the reader's slot comes into use. The last reader's drop
 * takes those steps back in reverse. An editor first finishes or undoes whatever an editor that died has left.
 */
final class ReaderTableEditor implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration RETRY = Duration.ofMillis(1);

    private final RingFile ring;
    private final MemorySegment header;
    private final ReaderStorage storage;
    private final Arena arena;

    /** Null if the ring has no named readers, or has lost its table. */
    private @Nullable ReaderTable table;

    /** @param arena where the table is mapped */
    ReaderTableEditor(RingFile ring, ReaderStorage storage, Arena arena) throws IOException {
        this.ring = ring;
        this.storage = storage;
        this.arena = arena;
        header = ring.header();
        for (long start = System.nanoTime(); !storage.tryLock(TABLE_LOCK, 1); LockSupport.parkNanos(RETRY.toNanos())) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IOException("another process has stopped in the middle of opening, creating or dropping a"
                        + " reader of " + ring + ": let it go on, or end it");
            }
        }
        recover();
    }

    private void recover() throws IOException {
        if (!RingHeader.mayHaveTable(header)) {
            return;
        }
        table = mapTable();
        if (table == null ? !isHeadMarked() : table.size() == 0) {
            removeTable();
        } else if (table != null) {
            table.placeNewReaders();
            table.reclaim();
        }
    }

    private @Nullable ReaderTable mapTable() throws IOException {
        return ReaderTable.ifSound(header, storage.mapTable(arena));
    }

    private boolean isHeadMarked() {
        return RingLayout.isNamed(Atomics.acquireLong(header, HEAD));
    }

    private boolean hasLostTable() {
        return table == null && RingHeader.mayHaveTable(header);
    }

    /** The ring's table, or null if the ring has no named readers. */
    @Nullable
    ReaderTable table() throws IOException {
        if (hasLostTable()) {
            throw NamedReaders.lostTable(ring);
        }
        return table;
    }

    /** Returns false if the reader exists. */
    boolean create(String name, boolean atTail) throws IOException {
        ReaderTable readers = table();
        if (readers == null) {
            readers = addTable();
        } else if (readers.find(name) >= 0) {
            return false;
        } else if (readers.size() == ReaderTable.SLOTS) {
            throw new IllegalArgumentException(
                    ring + " already has " + ReaderTable.SLOTS + " named readers, which is the limit: drop one first");
        }
        readers.add(name, atTail);
        recover();
        return true;
    }

    private ReaderTable addTable() throws IOException {
        // With this lock no unnamed reader is attached, and any that comes later finds the marked head.
        if (!storage.tryLock(READER_LOCK, 1)) {
            throw new IOException(ring + " has a reader with no name (" + ring.holder()
                    + "), which would release records that a named reader needs: stop that reader first");
        }
        ring.heldBytes();
        ReaderSlot.coverPlainReader(header);
        RingHeader.announceTable(header, ring.bytes().byteSize());
        try {
            storage.writeTable(ReaderTable.FORMAT.blank(ReaderTable.BYTES));
        } catch (IOException noRoom) {
            removeTable();
            throw new IOException(
                    "cannot add a table of named readers to the file of " + ring + ": " + Failures.explain(noRoom),
                    noRoom);
        }
        Atomics.releaseLong(header, HEAD, ring.head() | RingLayout.NAMED);
        RingStamp.forceHeader(header);
        storage.unlock(READER_LOCK);
        ReaderTable added = mapTable();
        if (added == null) {
            throw NamedReaders.lostTable(ring);
        }
        return added;
    }

    /** Returns false if there is no such reader. A table that is lost is dropped whole, whatever the name. */
    boolean drop(String name) throws IOException {
        if (hasLostTable()) {
            if (!storage.tryLock(FIRST_SLOT_LOCK, ReaderTable.SLOTS)) {
                throw new IOException(ring + " has a damaged table of named readers, some of which are attached: stop"
                        + " them first");
            }
            removeTable();
            return true;
        }
        int slot = table == null ? -1 : table.find(name);
        if (table == null || slot < 0) {
            return false;
        }
        lockSlot(table, slot);
        table.remove(slot);
        storage.unlock(FIRST_SLOT_LOCK + slot);
        recover();
        return true;
    }

    /** Takes a named reader's lock, which lasts until the storage is closed. */
    void lockSlot(ReaderTable readers, int slot) throws IOException {
        if (!storage.tryLock(FIRST_SLOT_LOCK + slot, 1)) {
            throw new IOException("reader " + readers.name(slot) + " of " + ring + " is in use ("
                    + RingFile.describeProcess(Atomics.acquireLong(readers.slot(slot), ReaderTable.PID))
                    + "): stop that process first");
        }
    }

    private void removeTable() throws IOException {
        table = null;
        if (isHeadMarked()) {
            Atomics.releaseLong(header, HEAD, ring.head());
            RingStamp.forceHeader(header);
        }
        storage.removeTable();
        RingHeader.withdrawTable(header);
    }

    @Override
    public void close() throws IOException {
        storage.unlock(TABLE_LOCK);
    }
}
