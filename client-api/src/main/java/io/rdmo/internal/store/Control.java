package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.os.Signal;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A target's shared words. Those that change together share a cache line. Any thread may use it.
 *
 * <pre>
 *    0  header                                          written by
 *   16  u64 identity, drawn at random                   its maker
 *   64  u32 which engine's bell to ring                 the worker
 *   68  u32 paused                                      any client
 *  128  u64 number of changes announced                 any client
 *  136  u64 id of the newest endpoint                   any client
 *  144  u64 length of the catalogue                     the holder of the catalogues' lock
 *  192  u64 number of changes confirmed                 the worker
 *  200  u32 signal, rung when that grows
 *  256  u32 signal, rung after each group
 *  320  u32 whether a group is journalled and not yet wholly in memory      the worker
 * 1024  note: why the worker has halted the target      the worker
 * </pre>
 */
public final class Control {
    private static final Format FORMAT = new Format("control file", "RDMOCTRL", 1);
    private static final int IDENTITY = 16;
    private static final int ENGINE = 64;
    private static final int PAUSED = 68;
    private static final int CHANGES = 128;
    private static final int NEWEST_ENDPOINT = 136;
    private static final int CATALOGUE_LENGTH = 144;
    private static final int CONFIRMED = 192;
    private static final int CONFIRMED_SIGNAL = 200;
    private static final int GROUP_SIGNAL = 256;
    private static final int GROUP_OPEN = 320;
    private static final int PROBLEM = 1024;
    private static final int BYTES = 4096;

    private final MemorySegment bytes;
    private final Signal confirmedSignal;
    private final Signal groupSignal;

    Control(Path file, Arena arena) throws IOException {
        bytes = FORMAT.map(file, BYTES, MapMode.READ_WRITE, arena);
        confirmedSignal = new Signal(bytes, CONFIRMED_SIGNAL);
        groupSignal = new Signal(bytes, GROUP_SIGNAL);
    }

    static void make(Path file) throws IOException {
        byte[] blank = FORMAT.blank(BYTES);
        MemorySegment.ofArray(blank)
                .set(I64, IDENTITY, ThreadLocalRandom.current().nextLong());
        MemorySegment.ofArray(blank).set(I64, CATALOGUE_LENGTH, Format.HEADER_BYTES);
        Disk.makeFile(file, blank, BYTES);
    }

    /** Tells this target from any other, in any directory. */
    public long identity() {
        return bytes.get(I64, IDENTITY);
    }

    int engine() {
        return Atomics.acquireInt(bytes, ENGINE);
    }

    public void setEngine(int number) {
        Atomics.releaseInt(bytes, ENGINE, number);
    }

    public boolean isPaused() {
        return Atomics.acquireInt(bytes, PAUSED) != 0;
    }

    /** On a resume, publishes the owner's writes to the worker, which acquires this before it fetches a word. */
    void setPaused(boolean paused) {
        Atomics.releaseInt(bytes, PAUSED, paused ? 1 : 0);
    }

    public long changes() {
        return Atomics.acquireLong(bytes, CHANGES);
    }

    long nextChange() {
        return Atomics.incrementLong(bytes, CHANGES);
    }

    long nextEndpointId() {
        return Atomics.incrementLong(bytes, NEWEST_ENDPOINT);
    }

    long catalogueLength() {
        return Atomics.acquireLong(bytes, CATALOGUE_LENGTH);
    }

    /** Publishes the entries below that length to every reader of the catalogue. */
    void setCatalogueLength(long length) {
        Atomics.releaseLong(bytes, CATALOGUE_LENGTH, length);
    }

    long confirmed() {
        return Atomics.acquireLong(bytes, CONFIRMED);
    }

    /** Says that the worker obeys that many changes, and publishes all it has written to whoever waits for one. */
    public void confirm(long changes) {
        Atomics.releaseLong(bytes, CONFIRMED, changes);
        confirmedSignal.ring();
    }

    Signal confirmedSignal() {
        return confirmedSignal;
    }

    public Signal groupSignal() {
        return groupSignal;
    }

    /** Whether a worker that starts now may have to write to memory, paused or not. */
    public boolean isGroupOpen() {
        return Atomics.acquireInt(bytes, GROUP_OPEN) != 0;
    }

    public void setGroupOpen(boolean open) {
        Atomics.releaseInt(bytes, GROUP_OPEN, open ? 1 : 0);
    }

    public Note problem() {
        return new Note(bytes, PROBLEM);
    }
}
