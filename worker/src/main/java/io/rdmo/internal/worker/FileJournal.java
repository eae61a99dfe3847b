package io.rdmo.internal.worker;

import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.os.Populator;
import io.rdmo.internal.store.Control;
import io.rdmo.internal.store.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A target's journal, in numbered files. The engine's thread writes it, and the next file is made on another. */
final class FileJournal implements Journal, AutoCloseable {
    private final Path directory;
    private final Control control;
    private final Executor chores;
    private final Populator populator = new Populator();
    private final @Nullable Last last;
    private long number;
    private JournalFile file;
    private @Nullable CompletableFuture<JournalFile> next;

    FileJournal(Path directory, Control control, Executor chores) throws IOException {
        this.directory = directory;
        this.control = control;
        this.chores = chores;
        number = Disk.list(directory).stream()
                .map(entry -> entry.getFileName().toString())
                .filter(name -> name.matches("[0-9]{12}"))
                .mapToLong(Long::parseLong)
                .max()
                .orElse(1);
        file = new JournalFile(path(number));
        if (file.isEmpty() && number > 1) {
            // It was made ahead, and never reached.
            file.unmap();
            file = new JournalFile(path(--number));
        }
        file.handTo(populator);
        last = file.last();
        control.setGroupOpen(last != null && !last.published());
    }

    private Path path(long fileNumber) {
        return directory.resolve(String.format(Locale.ROOT, "%012d", fileNumber));
    }

    @Override
    public @Nullable Last last() {
        return last;
    }

    @Override
    public void append(MemorySegment record, int length) {
        if (!file.fits(length)) {
            JournalFile following = prepareNext().join();
            chores.execute(file::unmap);
            file = following;
            file.handTo(populator);
            number++;
            next = null;
        }
        control.setGroupOpen(true);
        try {
            file.append(record, length, populator);
        } catch (IOException e) {
            control.setGroupOpen(false);
            throw new UncheckedIOException(e);
        }
        // No write to the target may be seen before its record is.
        VarHandle.storeStoreFence();
        if (next == null && file.isHalfFull()) {
            var _ = prepareNext();
        }
    }

    private CompletableFuture<JournalFile> prepareNext() {
        if (next == null) {
            Path path = path(number + 1);
            next = CompletableFuture.supplyAsync(() -> open(path), chores);
        }
        return next;
    }

    private static JournalFile open(Path path) {
        try {
            return new JournalFile(path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void markPublished() {
        file.markPublished();
        control.setGroupOpen(false);
    }

    @Override
    public void force() {
        throw new UnsupportedOperationException("this worker does not guard against power loss");
    }

    @Override
    public void close() {
        file.unmap();
        if (next != null) {
            var _ = next.thenAccept(JournalFile::unmap);
        }
    }
}
