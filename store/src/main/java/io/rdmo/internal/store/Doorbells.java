package io.rdmo.internal.store;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.os.FutexWord;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/**
 * The file through which clients wake a directory's worker. Thread-safe.
 *
 * <pre>
 *   0  header
 *  16  u64 process id of the latest worker
 *  64  u64 number of changes announced in any target
 * 128  u32 the supervisor's bell
 * 256  u32 the bell of each engine thread, 64 bytes apart
 * </pre>
 */
public final class Doorbells {
    public static final int MAX_ENGINES = 64;

    private static final Format FORMAT = new Format("bells file", "RDMOBELL", 1);
    private static final int WORKER_PID = 16;
    private static final int CHANGES = 64;
    private static final int SUPERVISOR = 128;
    private static final int ENGINES = 256;
    private static final int BYTES = 8192;

    private final MemorySegment bytes;
    private final FutexWord supervisor;
    private final FutexWord[] engines = new FutexWord[MAX_ENGINES];

    Doorbells(Path file, MapMode mode, Arena arena) throws IOException {
        FileCreator.FORCED.file(file, FORMAT.blank(BYTES), BYTES);
        bytes = FORMAT.map(file, BYTES, mode, arena);
        supervisor = new FutexWord(bytes, SUPERVISOR);
        for (int i = 0; i < MAX_ENGINES; i++) {
            engines[i] = FutexWord.unfenced(bytes, ENGINES + 64L * i);
        }
    }

    public FutexWord supervisor() {
        return supervisor;
    }

    /** Every call on an endpoint rings an engine's bell, so these are {@linkplain FutexWord#unfenced unfenced}. */
    public FutexWord engine(int number) {
        return engines[number & (MAX_ENGINES - 1)];
    }

    public long changes() {
        return Atomics.acquireLong(bytes, CHANGES);
    }

    long changesAddress() {
        return bytes.address() + CHANGES;
    }

    void announce() {
        Atomics.incrementLong(bytes, CHANGES);
        supervisor.ring();
    }

    long workerPid() {
        return Atomics.acquireLong(bytes, WORKER_PID);
    }

    void setWorkerPid(long pid) {
        Atomics.releaseLong(bytes, WORKER_PID, pid);
    }
}
