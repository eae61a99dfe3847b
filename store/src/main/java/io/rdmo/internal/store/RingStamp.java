package io.rdmo.internal.store;

import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.HELD;
import static io.rdmo.internal.memory.RingLayout.READER_LOCK;
import static io.rdmo.internal.memory.RingLayout.SIGNAL;
import static io.rdmo.internal.memory.RingLayout.UNFORCED_BOOT;
import static io.rdmo.internal.memory.RingLayout.WRITER_LOCK;
import static io.rdmo.internal.memory.RingLayout.WRITTEN_BIRTH;
import static io.rdmo.internal.memory.RingLayout.WRITTEN_INODE;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.FileIdentity;
import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The words of a ring's header that tell a reader whether to trust the records, which have no checksums.
 *
 * <p>The pages of a file that is being written reach the disk, or a copy, in any order, so a tail can arrive without
 * its records. The writer therefore stamps the header with its boot and the file's inode before its first write, and
 * clears the stamp once everything is forced. A stamp from another boot or inode means that the ring may be torn. A
 * copy can be given the inode of the deleted original, so the stamp has the file's time of birth too.
 *
 * @param ring a mapping of the whole file
 */
public record RingStamp(MemorySegment ring, Path file) {
    /** Why the ring may be torn, or empty. A live writer clears all doubt, as a container has its own boot id. */
    public Optional<Hold> doubt() throws IOException {
        // The second check is for a writer that stops cleanly just after the first.
        return mismatch().isEmpty() || hasWriter() ? Optional.empty() : mismatch();
    }

    private Optional<Hold> mismatch() throws IOException {
        long inode = Atomics.acquireLong(ring, WRITTEN_INODE);
        if (inode != 0 && !isOwnFile(inode, Atomics.acquireLong(ring, WRITTEN_BIRTH))) {
            return Optional.of(Hold.COPY);
        }
        long boot = unforcedBoot();
        return boot == 0 || boot == Boot.id() ? Optional.empty() : Optional.of(Hold.REBOOT);
    }

    private boolean isOwnFile(long inode, long birthNanos) throws IOException {
        FileIdentity own = FileIdentity.of(file);
        return inode == own.inode() && (birthNanos == own.birthNanos() || birthNanos == 0 || own.birthNanos() == 0);
    }

    long unforcedBoot() {
        return Atomics.acquireLong(ring, UNFORCED_BOOT);
    }

    boolean hasWriter() throws IOException {
        try (LockFile locks = LockFile.observe(file)) {
            return locks.isHeld(WRITER_LOCK);
        }
    }

    /**
     * Records how the ring is written from now on, and forces the header. The file may have been renamed.
     *
     * @param forcesGroups whether the writer forces records before it moves the tail, so that power loss tears nothing
     */
    public void set(boolean forcesGroups) throws IOException {
        if (forcesGroups) {
            forceUnforcedWrites();
        }
        Atomics.releaseLong(ring, UNFORCED_BOOT, forcesGroups ? 0 : Boot.id());
        forceHeader(ring);
    }

    /** Makes the caller the ring's writer, and sets the stamp. Readers see a live writer until the arena closes. */
    public void start(Arena arena, boolean forcesGroups) throws IOException {
        try (LockFile locks = LockFile.observe(file)) {
            // Done before any new record, so that a restored ring is still detected.
            if (!locks.isHeld(READER_LOCK)) {
                ReaderSlot.coverPlainReader(ring);
            }
        }
        LockFile.shareUntilClosed(file, WRITER_LOCK, arena);
        FileIdentity own = FileIdentity.of(file);
        Atomics.releaseLong(ring, WRITTEN_BIRTH, own.birthNanos());
        Atomics.releaseLong(ring, WRITTEN_INODE, own.inode());
        set(forcesGroups);
    }

    /** Declares the ring whole as it is now. Nothing may be writing its records. */
    public void clear() {
        if (Atomics.acquireLong(ring, WRITTEN_INODE) != 0 || unforcedBoot() != 0) {
            forceUnforcedWrites();
            Atomics.releaseLong(ring, UNFORCED_BOOT, 0);
            Atomics.releaseLong(ring, WRITTEN_INODE, 0);
            Atomics.releaseLong(ring, WRITTEN_BIRTH, 0);
            forceHeader(ring);
        }
    }

    private void forceUnforcedWrites() {
        if (unforcedBoot() != 0) {
            ring.force();
        }
    }

    public boolean isHeld() {
        return Atomics.acquireInt(ring, HELD) != 0;
    }

    /** Passes the hold of the ring's target on to its readers, who see nothing of the target but this file. */
    public void setHeld(boolean held) {
        if (held != isHeld()) {
            Atomics.releaseInt(ring, HELD, held ? 1 : 0);
            new FutexWord(ring, SIGNAL).ring();
            forceHeader(ring);
        }
    }

    static void forceHeader(MemorySegment ring) {
        if (ring.isMapped()) {
            ring.asSlice(0, DATA).force();
        }
    }
}
