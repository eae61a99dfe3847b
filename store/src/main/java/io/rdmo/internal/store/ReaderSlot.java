package io.rdmo.internal.store;

import static io.rdmo.internal.memory.RingLayout.GIVEN;
import static io.rdmo.internal.memory.RingLayout.PLAIN_READER_PID;
import static io.rdmo.internal.memory.RingLayout.READER_PID;
import static io.rdmo.internal.memory.RingLayout.TAIL;
import static io.rdmo.internal.memory.RingLayout.UNFORCED_BOOT;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.RingLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The role of a ring's one reader, or of one of its named readers. Keeps the reader's stored position, and a note of
 * the furthest position given to any process in that role.
 *
 * <p>A consumer can only have stored a position that it was given. A consumer that presents a position beyond the note
 * thus proves that the ring has gone back in time, however it was restored. One thread uses a slot at a time.
 */
public final class ReaderSlot implements AutoCloseable {
    private final RingFile ring;
    private final MemorySegment header;
    private final ReaderStorage locks;

    /** Null for the reader with no name. */
    private final @Nullable ReaderTable table;

    private final @Nullable Reclaimer reclaimer;
    private final int slot;

    /** The header, or the reader's slot of the table. */
    private final MemorySegment words;

    private final int givenOffset;
    private final long givenAtOpen;
    private long given;
    private long released;

    /** The cursor has moved past records that the caller never got, so no later record may be given. */
    private @Nullable IOException failedForce;

    /** Makes the caller the one reader of a ring that has no named readers, until the slot is closed. */
    public ReaderSlot(RingFile ring) throws IOException {
        this(ring, null);
    }

    /**
     * Makes the caller that reader until the slot is closed. Throws {@link IllegalArgumentException} if the ring has
     * no such reader.
     *
     * @param name null for the one reader of a ring that has no named readers
     */
    public ReaderSlot(RingFile ring, @Nullable String name) throws IOException {
        this.ring = ring;
        header = ring.header();
        locks = ring.readerStorage(true);
        try (ReaderTableEditor editor = new ReaderTableEditor(ring, locks, ring.arena())) {
            table = editor.table();
            slot = table == null || name == null ? -1 : table.find(name);
            if (table != null && slot >= 0) {
                editor.lockSlot(table, slot);
                words = table.slot(slot);
                givenOffset = ReaderTable.GIVEN;
                attachNamed(table);
            } else if (table == null && name == null) {
                words = header;
                givenOffset = GIVEN;
                attachUnnamed();
            } else {
                throw new IllegalArgumentException(explainAbsence(name));
            }
        } catch (IOException | RuntimeException e) {
            locks.close();
            throw e;
        }
        reclaimer = table == null ? null : new Reclaimer(table, slot, ring.capacity());
        givenAtOpen = Atomics.acquireLong(words, givenOffset);
        given = givenAtOpen;
    }

    private void attachNamed(ReaderTable readers) throws IOException {
        Atomics.releaseLong(words, ReaderTable.PID, ProcessHandle.current().pid());
        released = readers.positionAbove(slot, ring.head());
        if (!RingLayout.isPossible(released, ring.tail(), ring.capacity()) || RingLayout.isNamed(released)) {
            throw new IOException("reader " + readers.name(slot) + " of " + ring + " is damaged: its position is "
                    + released + " and the tail " + ring.tail() + "; if that remains once a worker runs, drop the"
                    + " reader, and create it again");
        }
    }

    private void attachUnnamed() throws IOException {
        if (!locks.tryLock(RingLayout.READER_LOCK, 1)) {
            throw new IOException(ring + " already has a reader (" + ring.holder() + ")");
        }
        Atomics.releaseLong(header, READER_PID, ProcessHandle.current().pid());
        coverPlainReader(header);
        released = Atomics.acquireLong(header, RingLayout.HEAD);
    }

    private String explainAbsence(@Nullable String name) {
        String names = table == null
                ? "none"
                : table.slots().mapToObj(table::name).sorted().collect(Collectors.joining(", "));
        return name == null
                ? ring + " has named readers (" + names + "): read as one of them, or drop them all"
                : ring + " has no reader " + name + " (it has " + names + "): rdmo reader create makes one";
    }

    /** The position up to which this reader has released records. */
    public long released() {
        return released;
    }

    /** Releases the records up to that position, which must be the end of a record that this reader was given. */
    public void release(long position) {
        released = position;
        if (reclaimer == null) {
            ring.setHead(position);
        } else {
            reclaimer.release(position);
        }
    }

    /** Call this now and then while idle. It reclaims the space that a process freed just before that process died. */
    public void reclaim() {
        if (table != null) {
            table.reclaim();
        }
    }

    /** If the last reader kept no note, assumes that it was given every record. That reader must have ended. */
    static void coverPlainReader(MemorySegment header) {
        if (Atomics.acquireLong(header, PLAIN_READER_PID) != 0) {
            Atomics.releaseLong(header, GIVEN, Atomics.acquireLong(header, TAIL));
            Atomics.releaseLong(header, PLAIN_READER_PID, 0);
            RingStamp.forceHeader(header);
        }
    }

    /** Call this before the application sees the cursor's position. Notes everything up to the cursor's tail. */
    public void give(RingCursor cursor) throws IOException {
        if (cursor.position() > given) {
            note(cursor.tail());
        }
    }

    private void note(long position) throws IOException {
        if (failedForce != null) {
            throw failedForce;
        }
        requireNotRolledBack();
        Atomics.releaseLong(words, givenOffset, position);
        // If the records would outlive power loss, the note must too, or the loss would look like a restore.
        if (Atomics.acquireLong(header, UNFORCED_BOOT) == 0) {
            try {
                if (words.isMapped()) {
                    words.force();
                }
            } catch (UncheckedIOException e) {
                failedForce = new IOException(
                        "cannot force " + ring + " to its disk: " + e.getMessage() + "; open the reader again", e);
                throw failedForce;
            }
        }
        given = position;
    }

    /** Throws if the ring's file has been written over with an older copy since this reader opened it. */
    public void requireNotRolledBack() throws IOException {
        if (Atomics.acquireLong(words, givenOffset) < given) {
            throw new IOException(explainRestore(given));
        }
    }

    /** Throws {@link IllegalArgumentException} if a position stored before this reader opened was never given out. */
    public void requireGiven(long position) {
        if (position > given && given == givenAtOpen) {
            throw new IllegalArgumentException(explainRestore(position));
        }
    }

    private String explainRestore(long position) {
        return "no reader of " + ring + " was given position " + position + ", so the ring was restored from a backup,"
                + " lost writes or was made again: forget the stored position, and read on from the oldest record,"
                + " which may be one that was handled before";
    }

    /** Ends the reading, and lowers the note to the position that the reader actually reached. */
    public void stopAt(long position) {
        if (reclaimer != null) {
            reclaimer.close();
        }
        if (given > givenAtOpen && Atomics.acquireLong(words, givenOffset) == given) {
            Atomics.releaseLong(words, givenOffset, Math.max(position, givenAtOpen));
        }
    }

    @Override
    public void close() {
        locks.close();
    }
}
