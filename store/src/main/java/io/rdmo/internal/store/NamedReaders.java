package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Creates, lists and drops the named readers of a ring whose memory is on this host. Needs no worker. */
public final class NamedReaders {
    public static final int MAX = ReaderTable.SLOTS;

    /** A copy of the table takes no lock, so it can be torn, though hardly this many times in a row. */
    private static final int COPY_ATTEMPTS = 8;

    @FunctionalInterface
    private interface Edit {
        boolean apply(ReaderTableEditor editor) throws IOException;
    }

    private NamedReaders() {}

    /** Returns false, and changes nothing, if the reader exists. */
    public static boolean create(StoredRegion ring, String name, boolean atTail) throws IOException {
        Names.check("reader", name);
        return edit(ring, editor -> editor.create(name, atTail));
    }

    /** Returns false if there is no such reader. */
    public static boolean drop(StoredRegion ring, String name) throws IOException {
        Names.check("reader", name);
        return edit(ring, editor -> editor.drop(name));
    }

    private static boolean edit(StoredRegion region, Edit edit) throws IOException {
        try (RingFile ring = new RingFile(region);
                Arena arena = Arena.ofConfined();
                ReaderStorage storage = ring.readerStorage(true)) {
            // A chosen file may be another ring by now.
            if (ring.isDropped()) {
                throw new IOException(ring.whyDropped());
            }
            try (ReaderTableEditor editor = new ReaderTableEditor(ring, storage, arena)) {
                return edit.apply(editor);
            }
        } catch (UncheckedIOException failedForce) {
            throw failedForce.getCause();
        }
    }

    /** The ring's named readers, by name. Takes no lock, and needs no write permission. */
    public static List<ReaderStatus> list(StoredRegion region) throws IOException {
        try (RingFile ring = RingFile.confined(region)) {
            return list(ring);
        }
    }

    /** The ring's named readers, by name. Takes no lock, and needs no write permission. */
    public static List<ReaderStatus> list(RingFile ring) throws IOException {
        if (!RingHeader.mayHaveTable(ring.header())) {
            return List.of();
        }
        try (ReaderStorage storage = ring.readerStorage(false)) {
            ReaderTable table = copyTable(ring, storage);
            if (table == null) {
                return List.of();
            }
            List<ReaderStatus> readers = new ArrayList<>();
            int[] slots = table.slots().toArray();
            long head = ring.head();
            long tail = ring.tail();
            for (int slot : slots) {
                // A damaged position stops the head, so its reader counts as the slowest.
                long position = table.positionAbove(slot, head);
                position = position >= head && position <= tail && position % Long.BYTES == 0 ? position : head;
                boolean isAttached = storage.isHeld(RingLayout.FIRST_SLOT_LOCK + slot, 1);
                readers.add(new ReaderStatus(
                        table.name(slot), position, Math.clamp(tail - position, 0, ring.capacity()), isAttached));
            }
            readers.sort(Comparator.comparing(ReaderStatus::name));
            return readers;
        }
    }

    private static @Nullable ReaderTable copyTable(RingFile ring, ReaderStorage storage) throws IOException {
        for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
            ReaderTable table = ReaderTable.ifSound(ring.header(), storage.copyTable());
            if (table != null || !RingLayout.isNamed(Atomics.acquireLong(ring.header(), RingLayout.HEAD))) {
                return table;
            }
        }
        throw lostTable(ring);
    }

    static IOException lostTable(RingFile ring) {
        return new IOException(ring + " has lost its table of named readers, or the table is damaged: drop a reader"
                + " of any name, which clears the table and keeps the records, and create each reader again");
    }

    /** For a ring whose tail has been moved back: no reader's position stays beyond the tail. */
    public static void limitToTail(StoredRegion ring, MemorySegment bytes) throws IOException {
        try (Arena arena = Arena.ofConfined();
                ReaderStorage storage = ReaderStorage.open(ring, true)) {
            ReaderTable table =
                    RingHeader.mayHaveTable(bytes) ? ReaderTable.ifSound(bytes, storage.mapTable(arena)) : null;
            if (table != null) {
                table.limitToTail();
            }
        }
    }

    /**
     * For a ring that has lost its header: moves each named reader to position 0, or removes what is left of a damaged
     * table. Returns whether the ring has named readers.
     */
    static boolean startAfresh(StoredRegion ring) throws IOException {
        long tableBytes = Files.size(ring.file()) - ReaderTable.offset(ring.size());
        if (tableBytes <= 0 || tableBytes > ReaderTable.BYTES) {
            return false;
        }
        try (Arena arena = Arena.ofConfined();
                ReaderStorage storage = ReaderStorage.open(ring, true)) {
            MemorySegment emptyHeader = arena.allocate(RingLayout.DATA, Long.BYTES);
            ReaderTable table = ReaderTable.ifSound(emptyHeader, storage.mapTable(arena));
            if (table == null || table.size() == 0) {
                storage.removeTable();
                return false;
            }
            table.limitToTail();
            return true;
        }
    }

    /**
     * Gives the copy of a ring the original's named readers. The copy has none if the original's table is out of reach
     * or lost.
     *
     * @param copy a mapping of the file, which holds only the ring
     */
    static void copy(StoredRegion original, Path file, MemorySegment copy) throws IOException {
        ReaderTable table = null;
        if (original.isWithinReach()) {
            try (ReaderStorage storage = ReaderStorage.open(original, false)) {
                table = ReaderTable.ifSound(copy, storage.copyTable());
            }
        }
        long head = RingLayout.head(Atomics.acquireLong(copy, RingLayout.HEAD));
        if (table == null || table.size() == 0) {
            Atomics.releaseLong(copy, RingLayout.HEAD, head);
            RingHeader.withdrawTable(copy);
            return;
        }
        // The readers have gone on since the records were copied.
        table.limitToTail();
        try (ReaderStorage storage = new FileReaderStorage(file, original.size(), true)) {
            storage.writeTable(table.bytes().toArray(I8));
        }
        Atomics.releaseLong(copy, RingLayout.HEAD, head | RingLayout.NAMED);
        RingHeader.announceTable(copy, original.size());
    }
}
