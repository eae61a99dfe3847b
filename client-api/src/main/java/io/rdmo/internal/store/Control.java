package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.os.Signal;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A target's shared words. Those that change together share a cache line. Any thread may use it.
 *
 * <pre>
 *    0  header                                          written by
 *   16  u64 identity, drawn at random                   its maker
 *   64  u32 which engine's bell to ring                 the worker
 *   68  u32 1 if paused, the bit of each {@link Hold}, 16 if paused while held     any client, the worker
 *   72  u64 limit of an endpoint's backlog              the worker
 *   80  u64 the boot in which writes went unforced, or 0                    the worker
 *   88  u32 1 once the target has been dropped          whoever drops it
 *  128  u64 number of changes announced                 any client
 *  136  u64 id of the newest endpoint                   any client
 *  144  u64 length of the catalogue                     the holder of the catalogues' lock
 *  192  u64 number of changes confirmed                 the worker
 *  200  u32 signal, rung when that grows
 *  320  u32 whether a group is journalled and not yet wholly in memory      the worker
 *  328  u64 position of the journal's newest entry      the worker
 *  336  u64 number of copies and stores into regions    the worker
 * 1024  note: why the worker has halted the target      the worker
 * 2048  u32 signals, 64 of them: each is rung when one of the words that hash to it is published
 * </pre>
 */
public final class Control {
    public static final long DEFAULT_BACKLOG_BYTES = 256 << 20;

    private static final Format FORMAT = new Format("control file", "RDMOCTRL", 1);
    private static final int IDENTITY = 16;
    private static final int ENGINE = 64;
    private static final int PAUSED = 68;
    private static final int BACKLOG_LIMIT = 72;
    private static final int UNFORCED_BOOT = 80;
    private static final int DROPPED = 88;
    private static final int CHANGES = 128;
    private static final int NEWEST_ENDPOINT = 136;
    private static final int CATALOGUE_LENGTH = 144;
    private static final int CONFIRMED = 192;
    private static final int CONFIRMED_SIGNAL = 200;
    private static final int GROUP_OPEN = 320;
    private static final int NEWEST_ENTRY = 328;
    private static final int WRITES = 336;
    private static final int PROBLEM = 1024;
    private static final int WORD_SIGNALS = 2048;
    private static final int BYTES = 4096;

    private static final int BY_CLIENT = 1;
    private static final int BY_CLIENT_WHILE_HELD = 16;

    private final MemorySegment bytes;
    private final Signal confirmedSignal;
    private final Signal[] wordSignals = new Signal[Long.SIZE];

    Control(Path file, MapMode mode, Arena arena) throws IOException {
        bytes = FORMAT.map(file, BYTES, mode, arena);
        confirmedSignal = new Signal(bytes, CONFIRMED_SIGNAL);
        Arrays.setAll(wordSignals, i -> new Signal(bytes, WORD_SIGNALS + (long) i * Integer.BYTES));
    }

    static void make(Path file) throws IOException {
        byte[] blank = FORMAT.blank(BYTES);
        MemorySegment.ofArray(blank)
                .set(I64, IDENTITY, ThreadLocalRandom.current().nextLong());
        MemorySegment.ofArray(blank).set(I64, CATALOGUE_LENGTH, Format.HEADER_BYTES);
        MemorySegment.ofArray(blank).set(I64, BACKLOG_LIMIT, DEFAULT_BACKLOG_BYTES);
        Maker.FORCED.file(file, blank, BYTES);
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

    void pause() {
        Atomics.orInt(bytes, PAUSED, isHeld() ? BY_CLIENT_WHILE_HELD : BY_CLIENT);
        force();
    }

    /**
     * Ends a pause, and leaves any hold. It publishes the owner's writes to the worker, which acquires this before it
     * fetches a word.
     */
    void resume() {
        clearPauses(BY_CLIENT | BY_CLIENT_WHILE_HELD);
    }

    /** Whether the target was paused after its hold began. */
    boolean isPausedWhileHeld() {
        return (Atomics.acquireInt(bytes, PAUSED) & BY_CLIENT_WHILE_HELD) != 0;
    }

    public boolean isHeld() {
        return hold().isPresent();
    }

    public Optional<Hold> hold() {
        int word = Atomics.acquireInt(bytes, PAUSED);
        return Arrays.stream(Hold.values())
                .filter(hold -> (word & hold.bit) != 0)
                .findFirst();
    }

    void hold(Hold hold) {
        Atomics.orInt(bytes, PAUSED, hold.bit);
        force();
    }

    void liftHold() {
        clearPauses(~(BY_CLIENT | BY_CLIENT_WHILE_HELD));
    }

    private void clearPauses(int bits) {
        int word;
        do {
            word = Atomics.acquireInt(bytes, PAUSED);
        } while (!Atomics.swapInt(bytes, PAUSED, word, word & ~bits));
        force();
    }

    /** Tells those who still have the file mapped, for the cost of a load. */
    public boolean isDropped() {
        return Atomics.acquireInt(bytes, DROPPED) != 0;
    }

    void setDropped() {
        Atomics.releaseInt(bytes, DROPPED, 1);
    }

    public long unforcedBoot() {
        return Atomics.acquireLong(bytes, UNFORCED_BOOT);
    }

    public void setUnforcedBoot(long boot) {
        Atomics.releaseLong(bytes, UNFORCED_BOOT, boot);
        force();
    }

    public long backlogLimit() {
        return Atomics.acquireLong(bytes, BACKLOG_LIMIT);
    }

    public void setBacklogLimit(long limitBytes) {
        Atomics.releaseLong(bytes, BACKLOG_LIMIT, limitBytes);
    }

    /** The journal must reach this far, and no entry before it is needed. An offset of 0 names only a file. */
    public long newestEntry() {
        return Atomics.acquireLong(bytes, NEWEST_ENTRY);
    }

    public void setNewestEntry(long position) {
        Atomics.releaseLong(bytes, NEWEST_ENTRY, position);
    }

    public void force() {
        bytes.force();
    }

    public long changes() {
        return Atomics.acquireLong(bytes, CHANGES);
    }

    long nextChange() {
        return Atomics.incrementLong(bytes, CHANGES);
    }

    long nextEndpointId() {
        long id = Atomics.incrementLong(bytes, NEWEST_ENDPOINT);
        force();
        return id;
    }

    /** Makes the new control file of a copy stand where this one does, and where the copy's journal ends. */
    void copyTo(Control copy, long newestEntry) {
        Atomics.releaseLong(copy.bytes, NEWEST_ENDPOINT, Atomics.acquireLong(bytes, NEWEST_ENDPOINT));
        Atomics.releaseInt(copy.bytes, PAUSED, Atomics.acquireInt(bytes, PAUSED));
        copy.setBacklogLimit(backlogLimit());
        copy.setNewestEntry(newestEntry);
    }

    long catalogueLength() {
        return Atomics.acquireLong(bytes, CATALOGUE_LENGTH);
    }

    /** Publishes the entries below that length to every reader of the catalogue. */
    void setCatalogueLength(long length) {
        Atomics.releaseLong(bytes, CATALOGUE_LENGTH, length);
    }

    public long confirmed() {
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

    /** Which signal a word has, from 0 to 63. Neighbours have different ones, so a busy word seldom wakes a sleeper. */
    public static int signalOf(int generation, long offset) {
        long key = (offset >>> 3) + ((long) generation << 24);
        return (int) ((key * 0x9E3779B97F4A7C15L) >>> 58);
    }

    public Signal wordSignal(int number) {
        return wordSignals[number];
    }

    /** Set beside the number of requests, it shows how well they combine. */
    public long writes() {
        return Atomics.acquireLong(bytes, WRITES);
    }

    public void setWrites(long writes) {
        Atomics.releaseLong(bytes, WRITES, writes);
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
