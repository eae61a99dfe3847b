package io.rdmo.internal.queue;

import io.rdmo.internal.store.Failures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The files that one reader has mapped. Another thread maps and unmaps them, so the reader never waits. */
@SuppressWarnings("ReferenceEquality")
final class ReaderMappings implements AutoCloseable {
    private final Path directory;
    private final long endpoint;
    private final Executor chores;
    private final Runnable onFileReady;

    /** The files that have supplied a batch since the last release, and the latest batch's file, oldest first. */
    private final List<QueueFile> pinned = new ArrayList<>();

    private @Nullable QueueFile current;
    private @Nullable CompletableFuture<QueueFile> opening;

    ReaderMappings(Path directory, long endpoint, Executor chores, Runnable onFileReady) {
        this.endpoint = endpoint;
        this.directory = directory;
        this.chores = chores;
        this.onFileReady = onFileReady;
    }

    @Nullable
    QueueFile current() {
        return current;
    }

    /** Makes that file current, or returns null until it is mapped. Call {@link #leave} before opening another. */
    @Nullable
    QueueFile open(int number) throws IOException {
        CompletableFuture<QueueFile> mapped = opening != null ? opening : startOpening(number);
        opening = mapped;
        if (mapped.isDone()) {
            opening = null;
            if (mapped.isCompletedExceptionally()) {
                Throwable cause = mapped.exceptionNow();
                throw cause instanceof IOException failure ? failure : new IOException(Failures.explain(cause), cause);
            }
            current = mapped.resultNow();
        }
        return current;
    }

    private CompletableFuture<QueueFile> startOpening(int number) {
        CompletableFuture<QueueFile> mapped = new CompletableFuture<>();
        chores.execute(() -> {
            try {
                mapped.complete(QueueFile.live(directory, endpoint, number));
            } catch (IOException | RuntimeException e) {
                mapped.completeExceptionally(e);
            }
            onFileReady.run();
        });
        return mapped;
    }

    /** Keeps a file mapped while one of its batches is in use. */
    void pin(QueueFile file) {
        if (latest() != file) {
            pinned.add(file);
        }
    }

    /** The file that holds the latest batch. */
    @Nullable
    QueueFile latest() {
        return pinned.isEmpty() ? null : pinned.getLast();
    }

    void leave() {
        if (current != null && current != latest()) {
            chores.execute(current::close);
        }
        current = null;
        if (opening != null) {
            var _ = opening.thenAccept(QueueFile::close);
            opening = null;
        }
    }

    /** Unmaps every pinned file but that of the latest batch. */
    void release() {
        while (pinned.size() > 1) {
            chores.execute(pinned.removeFirst()::close);
        }
    }

    void forcePinned() throws IOException {
        for (QueueFile file : pinned) {
            file.force();
        }
    }

    @Override
    public void close() {
        if (current != null) {
            pin(current);
        }
        leave();
        pinned.forEach(QueueFile::close);
        pinned.clear();
    }
}
