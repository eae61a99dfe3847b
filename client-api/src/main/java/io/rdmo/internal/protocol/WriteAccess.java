package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Challenge;
import io.rdmo.internal.os.LockFile;
import io.rdmo.internal.store.Directory;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Both sides of a {@link Challenge}, on the directory's lock file. One thread at a time uses the worker's side. */
public final class WriteAccess implements Challenge.Verifier, AutoCloseable {
    private static final String LOCKS = "locks";

    private final Path directory;
    private final LockFile locks;

    /** Keeps the lock file open, so access to a directory that replaces this one admits nobody. */
    public WriteAccess(Directory directory) throws IOException {
        this.directory = directory.path();
        locks = LockFile.observe(this.directory.resolve(LOCKS));
    }

    /** An untrusted listener may have named the directory, so only an rdmo directory's empty lock file is opened. */
    public static Closeable lock(Path directory, long number) throws IOException {
        Path file = directory.resolve(LOCKS);
        if (!directory.isAbsolute()
                || !Directory.exists(directory)
                || !Files.isRegularFile(file)
                || Files.size(file) != 0) {
            throw new NoSuchFileException(file.toString());
        }
        LockFile locks = LockFile.openWithoutFollowing(file);
        try {
            if (!locks.tryLock(number)) {
                throw new IOException("another process has locked " + file);
            }
            return locks::close;
        } catch (IOException e) {
            locks.close();
            throw e;
        }
    }

    @Override
    public Path directory() {
        return directory;
    }

    /** A shared lock, which a mere reader can take, does not count. */
    @Override
    public boolean isWriteLocked(long number) throws IOException {
        if (locks.tryShare(number, 1)) {
            locks.unlock(number, 1);
            return false;
        }
        return true;
    }

    @Override
    public void close() {
        locks.close();
    }
}
