package io.rdmo.internal.store;

import io.rdmo.internal.os.FileWatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Detects that a mapped file no longer belongs to its region, as the C and Python readers do: the file has been
 * removed, moved or replaced, or its {@link RegionLink} says that the region or target is gone. One thread uses it.
 */
public final class RegionWatch {
    /** How long the readers of rows in C and Python go without asking the kernel again. */
    private static final long ROW_READERS_NANOS = 100_000;

    private final FileWatch file;
    private final RegionLink link;
    private final boolean hasTarget;
    private final long intervalNanos;
    private long dueNanos = System.nanoTime();

    /** @param interval the least time between checks with the kernel */
    RegionWatch(Path path, Duration interval) throws IOException {
        file = new FileWatch(path);
        link = new RegionLink(path);
        hasTarget = link.target().filter(Files::exists).isPresent();
        intervalNanos = interval.toNanos();
    }

    /** Call this after the last step of a drop, so that no later read of a row misses the drop. */
    public static void awaitRowReaders() {
        long end = System.nanoTime() + ROW_READERS_NANOS;
        for (long left = ROW_READERS_NANOS; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    boolean isGone() {
        long now = System.nanoTime();
        if (now - dueNanos < 0) {
            return false;
        }
        if (file.isGone() || (hasTarget && link.target().map(Files::notExists).orElse(true))) {
            return true;
        }
        dueNanos = now + intervalNanos;
        return false;
    }
}
