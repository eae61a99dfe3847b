package io.rdmo.internal.store;

import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * The boot id that all the processes with a directory open agree on. LXC and systemd-nspawn give each container its own
 * id, but no lock outlives the kernel. So the first process takes a shared lock that its id picks, and each later
 * process derives the id from that lock, and shares the lock too.
 */
final class SharedBoot implements AutoCloseable {
    /** The locks from here to the end of the file have room for all but the lowest two bits of an id. */
    private static final long FIRST_LOCK = 1L << 62;

    private static final int MAX_TRIES = 1000;
    private static final long LONGEST_NAP_NANOS = 2_000_000;

    private final LockFile locks;
    private final long id;

    SharedBoot(Path file) throws IOException {
        locks = LockFile.observe(file);
        try {
            long lock = agree(file);
            id = lock == lockOf(Boot.id()) ? Boot.id() : (lock - FIRST_LOCK) << 2 | 1;
        } catch (IOException e) {
            locks.close();
            throw e;
        }
    }

    private static long lockOf(long boot) {
        return FIRST_LOCK + (boot >>> 2);
    }

    /** If two processes come first at once, each checks for other locks after taking its own, so one retries. */
    private long agree(Path file) throws IOException {
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            long found = locks.findHeld(FIRST_LOCK, 0);
            long lock = found >= FIRST_LOCK ? found : lockOf(Boot.id());
            if (locks.tryShare(lock, 1)
                    && locks.findHeld(FIRST_LOCK, lock - FIRST_LOCK) < 0
                    && locks.findHeld(lock + 1, 0) < 0) {
                return lock;
            }
            locks.unlock(lock, 1);
            LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(LONGEST_NAP_NANOS));
        }
        throw new IOException(file + " is locked by another program, or by a process that has been stopped");
    }

    /** The shared boot id, which is never zero. */
    long id() {
        return id;
    }

    boolean matches(long boot) {
        return lockOf(boot) == lockOf(id);
    }

    @Override
    public void close() {
        locks.close();
    }
}
