package io.rdmo.internal.journal;

import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.FailedForce;
import io.rdmo.internal.store.Position;
import io.rdmo.internal.store.SyncPoints;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Appends to a target's journal on the engine's thread, while another thread creates the next file. A file ends when it
 * is full, or when it covers one step of history.
 */
public final class JournalWriter implements Journal, AutoCloseable {
    /** Bounds both the wait for a sync point and the redo after power loss. */
    private static final long MAX_DEFERRED_BYTES = 64 << 20;

    private final JournalDirectory files;
    private final SpareJournalFile spare;
    private final FileWatch directory;
    private final Control control;
    private final SyncPoints syncPoints;
    private final boolean sync;
    private final long stepBytes;
    private final Executor chores;
    private final Executor journalThreads;
    private final Runnable onNewFile;
    private final @Nullable Last last;
    private final int firstNumber;
    private JournalFile file;
    private @Nullable CompletableFuture<JournalFile> next;
    private List<MemorySegment> recordsToRedo;

    /** Whether the control file names the first deferred entry, and has not been forced since. */
    private boolean isDeferralUnforced;

    private long weightAtSyncPoint;

    /**
     * Assumes that groups still deferred need a redo, so the caller should first make a sync point if possible.
     *
     * @param sync whether each entry will be forced
     * @param stepBytes how much history a file covers before the next is started
     * @param onNewFile runs once a new file has an entry, after which recovery no longer needs the earlier files
     */
    public JournalWriter(
            TargetStore target,
            boolean sync,
            long stepBytes,
            Executor chores,
            Executor journalThreads,
            Runnable onNewFile)
            throws IOException {
        files = new JournalDirectory(target.journal());
        spare = new SpareJournalFile(target);
        control = target.control();
        syncPoints = target.syncPoints();
        this.journalThreads = journalThreads;
        this.sync = sync;
        this.stepBytes = stepBytes;
        this.chores = chores;
        this.onNewFile = onNewFile;
        long mark = control.newestEntry();
        JournalFile newest = files.openNewest(mark, sync);
        int first = Math.max(1, Position.file(mark));
        file = newest != null ? newest : JournalFile.make(files.path(first), first, sync);
        try {
            // Not earlier: overlayfs replaces a directory with a copy when a file in it is first opened for writing.
            directory = new FileWatch(files.directory());
            for (int number : files.numbers()) {
                if (number > file.number) {
                    Files.delete(files.path(number));
                }
            }
            recordsToRedo = files.deferredRecords(newest, syncPoints.firstDeferred());
            if (recordsToRedo.isEmpty() && !syncPoints.isSynced()) {
                syncPoints.mark();
            }
        } catch (IOException | UncheckedIOException e) {
            file.close();
            throw e;
        }
        firstNumber = file.number;
        last = file.last();
        control.setGroupOpen(last != null && !last.published());
        if (!sync) {
            mark();
        }
    }

    @Override
    public @Nullable Last last() {
        return last;
    }

    @Override
    public List<MemorySegment> recordsToRedo() {
        return recordsToRedo;
    }

    @Override
    public void append(MemorySegment record, int length) {
        if (!file.fits(length) || (hasCoveredItsStep() && syncPoints.isSynced())) {
            JournalFile following = prepareNext().join();
            chores.execute(file::finish);
            file = following;
            next = null;
        }
        control.setGroupOpen(true);
        try {
            file.append(record, length);
        } catch (IOException e) {
            control.setGroupOpen(false);
            throw new UncheckedIOException(e);
        }
        if (!sync) {
            mark();
        }
        // The record must become visible before any of the group's writes to the target.
        VarHandle.storeStoreFence();
        if (next == null && (file.isHalfFull() || file.weight() >= stepBytes / 2)) {
            var _ = prepareNext();
        }
    }

    /** History expires a file at a time, so after two steps the engine waits for a next file that is not ready. */
    private boolean hasCoveredItsStep() {
        long steps = next != null && next.isDone() ? 1 : 2;
        return file.weight() >= steps * stepBytes;
    }

    /** Stores the newest entry's position in the control file. A journal that later ends before it is damaged. */
    private void mark() {
        boolean isNewFile = Position.file(control.newestEntry()) != file.number;
        control.setNewestEntry(file.newestPosition());
        if (isNewFile) {
            onNewFile.run();
        }
    }

    private CompletableFuture<JournalFile> prepareNext() {
        if (next == null) {
            int number = file.number + 1;
            // The current file is half used, and the next file is likely to reach the same final size.
            int expectedEnd = 2 * file.end();
            next = CompletableFuture.supplyAsync(() -> make(number, expectedEnd), journalThreads);
        }
        return next;
    }

    private JournalFile make(int number, int expectedEnd) {
        try {
            // If the directory has been replaced, the new file would overwrite a file of another journal.
            if (directory.isGone()) {
                throw new IOException(files.directory() + " has been removed or replaced");
            }
            Path path = files.path(number);
            JournalFile made = spare.reuse(path, expectedEnd)
                    ? new JournalFile(path, number, 0, sync)
                    : JournalFile.make(path, number, sync);
            made.prepare(expectedEnd);
            return made;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Throws if skipping damage has restarted the journal since this writer opened. Any thread may call this. */
    public void requireCurrent() throws IOException {
        long mark = control.newestEntry();
        if (Position.offset(mark) == 0 && Position.file(mark) > firstNumber) {
            throw new IOException("its journal was damaged, and starts afresh");
        }
    }

    /** The position of the newest entry. Once the engine has started, only the engine's thread may call this. */
    public long newestPosition() {
        return file.newestPosition();
    }

    /** Adds the disk space that the newest group's batches take to the current file's weight. */
    public void addWeight(long bytes) {
        file.addWeight(bytes);
    }

    @Override
    public void markPublished() {
        file.markPublished();
        if (!sync || !syncPoints.isSynced()) {
            control.setGroupOpen(false);
        }
    }

    @Override
    public void forceAlongWith(Runnable forceBatches) {
        // The disk then writes both at once, as with a second thread, and no thread has to be woken.
        file.startForce();
        forceBatches.run();
        force();
    }

    @Override
    public void force() {
        try {
            file.force();
        } catch (UncheckedIOException e) {
            throw FailedForce.of(files.path(file.number), e);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (isDeferralUnforced) {
            control.force();
            isDeferralUnforced = false;
        }
        mark();
        control.setGroupOpen(!file.isPublished());
    }

    @Override
    public void markDeferred() {
        if (syncPoints.isSynced()) {
            try {
                syncPoints.deferFrom(file.newestPosition());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            isDeferralUnforced = true;
            weightAtSyncPoint = file.weight();
        }
    }

    /** A sync point precedes each new file, so the newest file, which retention keeps, has all that a redo needs. */
    @Override
    public boolean needsSyncPoint(int length) {
        return !file.fits(length) || hasCoveredItsStep() || file.weight() - weightAtSyncPoint >= MAX_DEFERRED_BYTES;
    }

    @Override
    public void markSyncPoint() {
        syncPoints.mark();
        recordsToRedo = List.of();
    }

    /** Waits for a next file that is still being created, since the next writer would delete it midway. */
    @Override
    public void close() {
        file.close();
        if (next != null) {
            next.thenAccept(JournalFile::close).exceptionally(_ -> null).join();
        }
    }
}
