package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * Detects that a path no longer leads to its original file. The check is needed because a mapping of a removed, moved
 * or replaced file keeps working, and raises no error. Thread-safe.
 */
public final class FileWatch {
    private static final int STATX_INO = 0x100;
    private static final int STATX_BTIME = 0x800;

    // struct statx
    private static final int MASK = 0;
    private static final int INODE = 32;
    private static final int BIRTH_SECONDS = 80;
    private static final int BIRTH_NANOS = 88;
    private static final int DEVICE = 136;
    private static final int STATX_BYTES = 256;

    private final MemorySegment state;
    private final MemorySegment name;
    private final MemorySegment facts;
    private final FileIdentity identity;

    public FileWatch(Path file) throws IOException {
        Arena arena = Arena.ofAuto();
        state = Libc.callState(arena);
        name = Libc.path(file, arena);
        facts = arena.allocate(STATX_BYTES, Long.BYTES);
        int error = look();
        if (error != 0) {
            throw error == Libc.ENOENT
                    ? new NoSuchFileException(file.toString())
                    : new FileSystemException(file.toString(), null, Libc.describe(error));
        }
        identity = new FileIdentity(facts.get(JAVA_LONG, DEVICE), facts.get(JAVA_LONG, INODE), birthNanos());
    }

    public FileIdentity identity() {
        return identity;
    }

    /** Costs one system call, and allocates nothing. A file that is only unreachable for now is not gone. */
    public synchronized boolean isGone() {
        int error = look();
        if (error != 0) {
            return error == Libc.ENOENT || error == Libc.ENOTDIR;
        }
        return facts.get(JAVA_LONG, DEVICE) != identity.device()
                || facts.get(JAVA_LONG, INODE) != identity.inode()
                || birthNanos() != identity.birthNanos();
    }

    private int look() {
        int wanted = STATX_INO | STATX_BTIME;
        return Libc.statx(name.address(), wanted, facts.address()) ? 0 : -Libc.statx(state, name, wanted, facts);
    }

    private long birthNanos() {
        return (facts.get(JAVA_INT, MASK) & STATX_BTIME) == 0
                ? 0
                : facts.get(JAVA_LONG, BIRTH_SECONDS) * 1_000_000_000 + facts.get(JAVA_INT, BIRTH_NANOS);
    }
}
