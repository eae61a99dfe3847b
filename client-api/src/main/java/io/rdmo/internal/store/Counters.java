package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.os.Boot;
import io.rdmo.internal.os.Signal;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/**
 * An endpoint's shared words: how far its writer has got, and how far the worker has. Any thread may read them.
 *
 * <pre>
 *    0  header                                                          written by
 *   16  u64 id                                                          its maker
 *   24  u64 the boot in which the writer's counters are true            its maker, whoever mends it
 *   32  u64 sequence, u64 volume that outlived the last restart         whoever mends it
 *   64  u32 number of the newest queue file                             the writer
 *   68  u32 whether a writer has it open, or died with it open          the writer
 *   72  u64 process id of the latest writer                             the writer
 *   80  u32 paused, u32 dropped                                         any client
 *   88  u32 whether its name was made up                                the writer
 *   92  u32 number of the newest file that must take no more            whoever skips damage
 *   96  u64 ticket of the latest writer if it is remote, or 0           the writer
 *  128  u64 sequence, u64 volume, i64 checkpoint, u64 end               the writer, after each batch
 *  160  u64 told                                                        the writer
 *  192  the four words at 128, when the queue was last forced whole     a worker that stops
 *  256  u64 sequence, u64 volume, u64 refused, u64 position             the worker, after each group
 *  288  u64 version of the ledger                                       the worker
 *  296  u32 generation of the ring in which it waits for room, or 0     the worker
 *  320  u64 position where history starts, u64 volume expired           the worker's retention
 *  336  i64 checkpoint when all its history last expired                the worker's retention
 *  384  u32 signal, rung after each group that has this endpoint
 * 1024  the ledger of an even version; 2048 that of an odd one          the worker
 * 3072  note: why the worker has halted the endpoint                    the worker
 * </pre>
 */
public final class Counters implements AutoCloseable {
    private static final Format FORMAT = new Format("counters file", "RDMOCNTR", 1);
    private static final int ID = 16;
    private static final int BOOT = 24;
    private static final int SURVIVING_SEQUENCE = 32;
    private static final int SURVIVING_VOLUME = 40;
    private static final int NEWEST_FILE = 64;
    private static final int OPEN = 68;
    private static final int WRITER_PID = 72;
    private static final int PAUSED = 80;
    private static final int DROPPED = 84;
    private static final int UNNAMED = 88;
    private static final int CONDEMNED_FILE = 92;
    private static final int TICKET = 96;
    private static final int ENQUEUED_SEQUENCE = 128;
    private static final int ENQUEUED_VOLUME = 136;
    private static final int CHECKPOINT = 144;
    private static final int END = 152;
    private static final int TOLD = 160;
    private static final int FORCED_TAIL = 192;
    private static final int APPLIED_SEQUENCE = 256;
    private static final int APPLIED_VOLUME = 264;
    private static final int REFUSED = 272;
    private static final int APPLIED_POSITION = 280;
    private static final int LEDGER_VERSION = 288;
    private static final int FULL_RING = 296;
    private static final int HISTORY_START = 320;
    private static final int EXPIRED_VOLUME = 328;
    private static final int EXPIRED_CHECKPOINT = 336;
    private static final int SIGNAL = 384;
    private static final int LEDGERS = 1024;
    private static final int LEDGER_BYTES = 1024;
    private static final int PROBLEM = 3072;
    private static final int BYTES = PROBLEM + Note.BYTES;

    private final Arena arena;
    private final MemorySegment bytes;
    private final Signal signal;

    @SuppressWarnings("MustBeClosedChecker") // It owns the arena.
    Counters(Path file, MapMode mode) throws IOException {
        this(file, mode, Arena.ofShared());
    }

    Counters(Path file, MapMode mode, Arena arena) throws IOException {
        this.arena = arena;
        try {
            bytes = FORMAT.map(file, BYTES, mode, arena);
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
        signal = new Signal(bytes, SIGNAL);
    }

    static void make(Path file, long id) throws IOException {
        byte[] blank = FORMAT.blank(BYTES);
        MemorySegment.ofArray(blank).set(I64, ID, id);
        MemorySegment.ofArray(blank).set(I64, BOOT, Boot.id());
        MemorySegment.ofArray(blank).set(I64, CHECKPOINT, BatchLayout.NO_CHECKPOINT);
        MemorySegment.ofArray(blank).set(I64, EXPIRED_CHECKPOINT, BatchLayout.NO_CHECKPOINT);
        Maker.FORCED.file(file, blank, BYTES);
    }

    public long id() {
        return bytes.get(I64, ID);
    }

    /** If not, the queue and the writer's counters may each have lost writes that the other kept. */
    public boolean isOfThisBoot() throws IOException {
        return Atomics.acquireLong(bytes, BOOT) == Boot.id();
    }

    public void setOfThisBoot() throws IOException {
        Atomics.releaseLong(bytes, BOOT, Boot.id());
    }

    /** Records where the queue ended when the machine last restarted. Later sequences belong to new requests. */
    public void setSurvivors(long sequence, long volume) {
        Atomics.releaseLong(bytes, SURVIVING_SEQUENCE, sequence);
        Atomics.releaseLong(bytes, SURVIVING_VOLUME, volume);
    }

    /** Whether the queue still reached that far after the machine last restarted. */
    public boolean hasSurvived(long sequence, long volume) {
        return sequence <= Atomics.acquireLong(bytes, SURVIVING_SEQUENCE)
                && volume <= Atomics.acquireLong(bytes, SURVIVING_VOLUME);
    }

    /** Whether it goes when its history has. */
    public boolean isUnnamed() {
        return Atomics.acquireInt(bytes, UNNAMED) != 0;
    }

    void setUnnamed(boolean unnamed) {
        Atomics.releaseInt(bytes, UNNAMED, unnamed ? 1 : 0);
    }

    public int condemnedFile() {
        return Atomics.acquireInt(bytes, CONDEMNED_FILE);
    }

    /** Has a live writer leave that file, in which its batches might never be found. */
    public void condemnFile(int number) {
        Atomics.releaseInt(bytes, CONDEMNED_FILE, number);
    }

    /** Nothing before this position is kept. */
    public long historyStart() {
        return Atomics.acquireLong(bytes, HISTORY_START);
    }

    /** The bytes of the batches that no retained group names. */
    public long expiredVolume() {
        return Atomics.acquireLong(bytes, EXPIRED_VOLUME);
    }

    /** Neither ever moves back. Call it before anything is deleted. */
    public void expire(long position, long volume) {
        Atomics.releaseLong(bytes, HISTORY_START, Math.max(position, historyStart()));
        Atomics.releaseLong(bytes, EXPIRED_VOLUME, Math.max(volume, expiredVolume()));
    }

    /** The checkpoint to go back to, if no batch can be found. */
    public long expiredCheckpoint() {
        return Atomics.acquireLong(bytes, EXPIRED_CHECKPOINT);
    }

    public void setExpiredCheckpoint(long checkpoint) {
        Atomics.releaseLong(bytes, EXPIRED_CHECKPOINT, checkpoint);
    }

    public void force() {
        bytes.force();
    }

    /** Zero until there is one. */
    public int newestFile() {
        return Atomics.acquireInt(bytes, NEWEST_FILE);
    }

    /** Publishes that file to readers, and with it every batch of the files before. */
    public void setNewestFile(int number) {
        Atomics.releaseInt(bytes, NEWEST_FILE, number);
    }

    /** If not, the writer's counters are exact. If so, the queue may hold a batch more than they say. */
    public boolean isOpen() {
        return Atomics.acquireInt(bytes, OPEN) != 0;
    }

    public void setOpen(boolean open) {
        Atomics.releaseInt(bytes, OPEN, open ? 1 : 0);
    }

    long writerPid() {
        return Atomics.acquireLong(bytes, WRITER_PID);
    }

    void setWriterPid(long pid) {
        Atomics.releaseLong(bytes, WRITER_PID, pid);
    }

    /** A remote writer that comes back may go on only if this is still its own. */
    public long ticket() {
        return Atomics.acquireLong(bytes, TICKET);
    }

    public void setTicket(long ticket) {
        Atomics.releaseLong(bytes, TICKET, ticket);
    }

    public boolean isPaused() {
        return Atomics.acquireInt(bytes, PAUSED) != 0;
    }

    void setPaused(boolean paused) {
        Atomics.releaseInt(bytes, PAUSED, paused ? 1 : 0);
    }

    public boolean isDropped() {
        return Atomics.acquireInt(bytes, DROPPED) != 0;
    }

    void setDropped() {
        Atomics.releaseInt(bytes, DROPPED, 1);
    }

    public Tail tail() {
        // Loaded first and stored last, so the other fields are never behind it.
        long end = Atomics.acquireLong(bytes, END);
        return new Tail(
                Atomics.acquireLong(bytes, ENQUEUED_SEQUENCE),
                Atomics.acquireLong(bytes, ENQUEUED_VOLUME),
                Atomics.acquireLong(bytes, CHECKPOINT),
                end);
    }

    /** The fields of a {@link Tail}, apart so that a batch allocates nothing. */
    public void setTail(long sequence, long volume, long checkpoint, long end) {
        Atomics.releaseLong(bytes, ENQUEUED_SEQUENCE, sequence);
        Atomics.releaseLong(bytes, ENQUEUED_VOLUME, volume);
        Atomics.releaseLong(bytes, CHECKPOINT, checkpoint);
        Atomics.releaseLong(bytes, END, end);
    }

    /** A reboot cannot have lost a batch up to here, so one that is missing is damage. */
    public Tail forcedTail() {
        return new Tail(
                bytes.get(I64, FORCED_TAIL),
                bytes.get(I64, FORCED_TAIL + 8),
                bytes.get(I64, FORCED_TAIL + 16),
                bytes.get(I64, FORCED_TAIL + 24));
    }

    void setForcedTail(Tail tail) {
        bytes.set(I64, FORCED_TAIL, tail.sequence());
        bytes.set(I64, FORCED_TAIL + 16, tail.checkpoint());
        bytes.set(I64, FORCED_TAIL + 24, tail.end());
        Atomics.releaseLong(bytes, FORCED_TAIL + 8, tail.volume());
        force();
    }

    /** The initiator has been told of every refusal up to this sequence. */
    public long told() {
        return Atomics.acquireLong(bytes, TOLD);
    }

    public void setTold(long sequence) {
        Atomics.releaseLong(bytes, TOLD, sequence);
    }

    public long appliedSequence() {
        return Atomics.acquireLong(bytes, APPLIED_SEQUENCE);
    }

    public long appliedVolume() {
        return Atomics.acquireLong(bytes, APPLIED_VOLUME);
    }

    public long refused() {
        return Atomics.acquireLong(bytes, REFUSED);
    }

    /** Reads what {@link #settle} stored. */
    public Progress progress() {
        Progress progress = new Progress();
        progress.position = Atomics.acquireLong(bytes, APPLIED_POSITION);
        progress.sequence = appliedSequence();
        progress.volume = appliedVolume();
        progress.refused = refused();
        readLedger(progress.ledger);
        return progress;
    }

    /** Stores the worker's progress and wakes the initiator. If this is cut short, the journal has the rest. */
    public void settle(Progress progress) {
        if (progress.ledgerChanged) {
            long version = ledgerVersion() + 1;
            // A reader may still be on the slot of two versions ago: it must see the version move before the slot does.
            VarHandle.storeStoreFence();
            progress.ledger.write(bytes, ledgerOffset(version));
            Atomics.releaseLong(bytes, LEDGER_VERSION, version);
        }
        Atomics.releaseLong(bytes, REFUSED, progress.refused);
        Atomics.releaseLong(bytes, APPLIED_VOLUME, progress.volume);
        // Publishes the group's writes and the ledger to the initiator, which acquires this to answer a flush.
        Atomics.releaseLong(bytes, APPLIED_SEQUENCE, progress.sequence);
        // Last, because a position that is behind only costs the next worker some reading.
        Atomics.releaseLong(bytes, APPLIED_POSITION, progress.position);
        signal.ring();
    }

    int fullRing() {
        return Atomics.acquireInt(bytes, FULL_RING);
    }

    public void setFullRing(int generation) {
        Atomics.releaseInt(bytes, FULL_RING, generation);
    }

    /** Zero until a request has been refused. */
    public long ledgerVersion() {
        return Atomics.acquireLong(bytes, LEDGER_VERSION);
    }

    /** Reads the ledger, and returns the version that it was. */
    public long readLedger(Ledger ledger) {
        MemorySegment copy = MemorySegment.ofArray(new byte[Ledger.MAX_BYTES]);
        long version;
        do {
            version = ledgerVersion();
            MemorySegment.copy(bytes, ledgerOffset(version), copy, 0, Ledger.MAX_BYTES);
            VarHandle.loadLoadFence();
        } while (version != ledgerVersion());
        ledger.read(copy, 0);
        return version;
    }

    private static long ledgerOffset(long version) {
        return LEDGERS + (version & 1) * LEDGER_BYTES;
    }

    public Signal signal() {
        return signal;
    }

    public Note problem() {
        return new Note(bytes, PROBLEM);
    }

    @Override
    public void close() {
        arena.close();
    }

    /**
     * The end of a queue, as its last batch left it.
     *
     * @param end the position after that batch, or 0 if there is none
     */
    public record Tail(long sequence, long volume, long checkpoint, long end) {}
}
