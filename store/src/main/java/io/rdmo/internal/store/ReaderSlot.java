package io.rdmo.internal.store;

import static io.rdmo.internal.memory.RingLayout.GIVEN;
import static io.rdmo.internal.memory.RingLayout.PLAIN_READER_PID;
import static io.rdmo.internal.memory.RingLayout.READER_PID;
import static io.rdmo.internal.memory.RingLayout.TAIL;
import static io.rdmo.internal.memory.RingLayout.UNFORCED_BOOT;

import io.rdmo.internal.memory.Atomics;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;

/**
 * The role of a ring's one reader. Maintains the header's note of the furthest position given to any reader.
 *
 * <p>A consumer can only have stored a position that it was given. A consumer that presents a position beyond the note
 * thus proves that the ring has gone back in time, however it was restored. One thread uses a slot at a time.
 */
public final class ReaderSlot implements AutoCloseable {
    private final RingFile ring;
    private final MemorySegment header;
    private final RingFile.Lock lock;
    private final long givenAtOpen;
    private long given;

    /** Makes the caller the ring's one reader, until the slot is closed. */
    public ReaderSlot(RingFile ring) throws IOException {
        this.ring = ring;
        header = ring.header();
        lock = ring.lockAsReader();
        try {
            Atomics.releaseLong(header, READER_PID, ProcessHandle.current().pid());
            coverPlainReader(header);
        } catch (RuntimeException e) {
            lock.close();
            throw e;
        }
        givenAtOpen = Atomics.acquireLong(header, GIVEN);
        given = givenAtOpen;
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
        requireNotRolledBack();
        Atomics.releaseLong(header, GIVEN, position);
        // If the records would outlive power loss, the note must too, or the loss would look like a restore.
        if (Atomics.acquireLong(header, UNFORCED_BOOT) == 0) {
            try {
                RingStamp.forceHeader(header);
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
        }
        given = position;
    }

    /** Throws if the ring's file has been written over with an older copy since this reader opened it. */
    public void requireNotRolledBack() throws IOException {
        if (Atomics.acquireLong(header, GIVEN) < given) {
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

    /** Lowers the note to the position that the reader actually reached. */
    public void stopAt(long position) {
        if (given > givenAtOpen && Atomics.acquireLong(header, GIVEN) == given) {
            Atomics.releaseLong(header, GIVEN, Math.max(position, givenAtOpen));
        }
    }

    @Override
    public void close() {
        lock.close();
    }
}
