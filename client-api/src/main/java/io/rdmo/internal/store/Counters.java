package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.os.Signal;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's shared words: how far its writer has got, and how far the worker has. Any thread may read them. Each
 * value is a cell of {@link CheckedWords}, 16 bytes long, and those that change together share a cache line.
 *
 * <pre>
 *    0  header                                                          written by
 *   16  id                                                              its maker
 *   32  stamp: a hash of its target's identity and its name             its maker
 *   48  the boot in which the writer's counters are true                its maker, whoever mends it
 *   64  number of the newest queue file                                 the writer
 *   80  whether a writer has it open, or died with it open              the writer
 *   96  number of the newest file that must take no more                whoever skips damage
 *  112  ticket of the latest writer if it is remote, or 0               the writer
 *  128  paused, dropped                                                 any client
 *  160  whether its name was made up, process id of the latest writer   the writer
 *  192  the tail: sequence, volume, checkpoint, end                     the writer, after each call
 *  256  told                                                            the writer
 *  272  sequence and volume that outlived any restart or copy           whoever mends it, the worker
 *  304  which file this is: a hash of its inode, or 0 at first          its first opener, whoever mends it
 *  320  the tail when the queue was last forced whole                   a worker that stops
 *  384  the progress: sequence, volume, refused, position               the worker, after each group
 *  448  version of the ledger                                           the worker
 *  464  generation of the ring in which it waits for room, or 0         the worker
 *  480  length of the note                                              the worker
 *  512  position where history starts, volume expired                   the worker's retention
 *  544  checkpoint when all its history last expired                    the worker's retention
 *  560  two growing batches as they were forced: position, commit word  the worker
 *  624  first file of the part that wants its expired files, or 0        the writer, whoever mends it
 *  640  spare cells, which are zero
 *  704  the ledger of an even version, 6 bytes to a checked word; at 1984 that of an odd one
 * 3264  u32 signal, rung after each group that has this endpoint
 * 3328  note: why the worker has halted the endpoint                    the worker
 * </pre>
 */
public final class Counters implements AutoCloseable {
    private static final int ID = 16;
    private static final int STAMP = 32;
    private static final int BOOT = 48;
    private static final int NEWEST_FILE = 64;
    private static final int OPEN = 80;
    private static final int CONDEMNED_FILE = 96;
    private static final int TICKET = 112;
    private static final int PAUSED = 128;
    private static final int DROPPED = 144;
    private static final int UNNAMED = 160;
    private static final int WRITER_PID = 176;
    private static final int ENQUEUED_SEQUENCE = 192;
    private static final int ENQUEUED_VOLUME = 208;
    private static final int CHECKPOINT = 224;
    private static final int END = 240;
    private static final int TOLD = 256;
    private static final int SURVIVING_SEQUENCE = 272;
    private static final int SURVIVING_VOLUME = 288;
    private static final int INODE = 304;
    private static final int FORCED_SEQUENCE = 320;
    private static final int FORCED_VOLUME = 336;
    private static final int FORCED_CHECKPOINT = 352;
    private static final int FORCED_END = 368;
    private static final int APPLIED_SEQUENCE = 384;
    private static final int APPLIED_VOLUME = 400;
    private static final int REFUSED = 416;
    private static final int APPLIED_POSITION = 432;
    private static final int LEDGER_VERSION = 448;
    private static final int FULL_RING = 464;
    private static final int PROBLEM_LENGTH = 480;
    private static final int HISTORY_START = 512;
    private static final int EXPIRED_VOLUME = 528;
    private static final int EXPIRED_CHECKPOINT = 544;
    private static final int FORCED_COMMITS = 560;
    private static final int FORCED_COMMIT_BYTES = 32;
    private static final int REUSING_PART = 624;
    private static final int LEDGERS = 704;
    private static final int LEDGER_SLOT_BYTES = 1280;
    private static final int SIGNAL = 3264;
    private static final int PROBLEM = 3328;

    private static final long ALL = Long.MAX_VALUE;
    private static final int LEDGER_CAPACITY = LEDGER_SLOT_BYTES / Long.BYTES * CheckedWords.PAYLOAD_BYTES;
    private static final CheckedPage PAGE = new CheckedPage(
            new Format("counters file", "RDMOCNTR", 2),
            SIGNAL,
            "restore the whole target from a backup, or discard the endpoint and its backlog with rdmo endpoint drop --force");

    private final Arena arena;
    private final CheckedWords words;
    private final Signal signal;

    // Only the thread that settles uses these.
    private final CheckedWords.BusyCell refused;
    private final CheckedWords.BusyCell appliedVolume;
    private final CheckedWords.BusyCell appliedSequence;
    private final CheckedWords.BusyCell appliedPosition;

    /** Where {@link #settle} lays out a ledger. Most endpoints never have one. */
    private byte @Nullable [] ledgerBuffer;

    /** Takes over the arena. A file of version 1 gets that stamp, and needs its target's unforced boot. */
    Counters(Path file, long stamp, LongSupplier unforcedBoot, MapMode mode, Arena arena) throws IOException {
        this.arena = arena;
        try {
            words = PAGE.open(file, mode, arena, (old, blank) -> convert(old, blank, stamp, unforcedBoot.getAsLong()));
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
        signal = new Signal(words.bytes(), SIGNAL);
        refused = words.new BusyCell(REFUSED);
        appliedVolume = words.new BusyCell(APPLIED_VOLUME);
        appliedSequence = words.new BusyCell(APPLIED_SEQUENCE);
        appliedPosition = words.new BusyCell(APPLIED_POSITION);
    }

    static void make(Path file, long id, long stamp, long boot) throws IOException {
        PAGE.make(file, words -> {
            words.set(ID, id);
            words.set(STAMP, stamp);
            words.set(BOOT, boot);
            words.set(SURVIVING_SEQUENCE, ALL);
            words.set(SURVIVING_VOLUME, ALL);
            words.set(CHECKPOINT, BatchLayout.NO_CHECKPOINT);
            words.set(EXPIRED_CHECKPOINT, BatchLayout.NO_CHECKPOINT);
        });
    }

    /** Version 1 had plain integers, at these offsets. */
    private static void convert(MemorySegment old, CheckedWords words, long stamp, long unforcedBoot) {
        words.set(STAMP, stamp);
        words.set(ID, old.get(I64, 16));
        words.set(BOOT, old.get(I64, 24));
        // Version 1 never forgot its survivors. They count only if it was mended after the writes that went unforced.
        boolean isMended = unforcedBoot != 0 && unforcedBoot != words.get(BOOT);
        words.set(SURVIVING_SEQUENCE, isMended ? old.get(I64, 32) : ALL);
        words.set(SURVIVING_VOLUME, isMended ? old.get(I64, 40) : ALL);
        words.set(NEWEST_FILE, old.get(I32, 64));
        words.set(OPEN, old.get(I32, 68));
        words.set(WRITER_PID, old.get(I64, 72));
        words.set(PAUSED, old.get(I32, 80));
        words.set(DROPPED, old.get(I32, 84));
        words.set(UNNAMED, old.get(I32, 88));
        words.set(CONDEMNED_FILE, old.get(I32, 92));
        words.set(TICKET, old.get(I64, 96));
        words.set(ENQUEUED_SEQUENCE, old.get(I64, 128));
        words.set(ENQUEUED_VOLUME, old.get(I64, 136));
        words.set(CHECKPOINT, old.get(I64, 144));
        words.set(END, old.get(I64, 152));
        words.set(TOLD, old.get(I64, 160));
        words.set(FORCED_SEQUENCE, old.get(I64, 192));
        words.set(FORCED_VOLUME, old.get(I64, 200));
        words.set(FORCED_CHECKPOINT, old.get(I64, 208));
        words.set(FORCED_END, old.get(I64, 216));
        words.set(APPLIED_SEQUENCE, old.get(I64, 256));
        words.set(APPLIED_VOLUME, old.get(I64, 264));
        words.set(REFUSED, old.get(I64, 272));
        words.set(APPLIED_POSITION, old.get(I64, 280));
        words.set(LEDGER_VERSION, old.get(I64, 288));
        words.set(FULL_RING, old.get(I32, 296));
        words.set(HISTORY_START, old.get(I64, 320));
        words.set(EXPIRED_VOLUME, old.get(I64, 328));
        words.set(EXPIRED_CHECKPOINT, old.get(I64, 336));
        long version = words.get(LEDGER_VERSION);
        byte[] ledger =
                old.asSlice(version % 2 == 0 ? 1024 : 2048, LEDGER_CAPACITY).toArray(I8);
        words.setBytes(ledgerOffset(version), ledger, ledger.length);
        new Note(words, PROBLEM_LENGTH, PROBLEM).setFromVersionOne(old, 3072);
    }

    public long id() {
        return words.get(ID);
    }

    /** Ties the file to its place, so that a copy of it elsewhere is never taken for another endpoint. */
    long stamp() {
        return words.get(STAMP);
    }

    /** After any other boot, the queue and the writer's counters may each have lost writes that the other kept. */
    public long boot() {
        return words.get(BOOT);
    }

    /** In a copy of the file it is still the original's, until the copy has been mended. */
    long inode() {
        return words.get(INODE);
    }

    void setInode(long inode) {
        words.set(INODE, inode);
    }

    void copySurvivorsTo(Counters copy) {
        copy.limitSurvivors(words.get(SURVIVING_SEQUENCE), words.get(SURVIVING_VOLUME));
    }

    void setBoot(long boot) {
        words.set(BOOT, boot);
    }

    /** Records where the queue ended after a restart or a copy. Later sequences belong to new requests. */
    public void limitSurvivors(long sequence, long volume) {
        words.set(SURVIVING_SEQUENCE, Math.min(sequence, words.get(SURVIVING_SEQUENCE)));
        words.set(SURVIVING_VOLUME, Math.min(volume, words.get(SURVIVING_VOLUME)));
    }

    /** For a worker that is about to journal the new requests, and has given up any group that names lost ones. */
    public void forgetSurvivors() {
        if (!hasSurvived(ALL, ALL)) {
            words.set(SURVIVING_SEQUENCE, ALL);
            words.set(SURVIVING_VOLUME, ALL);
            force();
        }
    }

    /** Whether the queue still reached that far after each restart or copy since a worker last served it. */
    public boolean hasSurvived(long sequence, long volume) {
        return sequence <= words.get(SURVIVING_SEQUENCE) && volume <= words.get(SURVIVING_VOLUME);
    }

    /** Whether it goes when its history has. */
    public boolean isUnnamed() {
        return words.get(UNNAMED) != 0;
    }

    void setUnnamed(boolean unnamed) {
        words.set(UNNAMED, unnamed ? 1 : 0);
    }

    public int condemnedFile() {
        return (int) words.get(CONDEMNED_FILE);
    }

    /** Has a live writer leave that file, in which its batches might never be found. */
    public void condemnFile(int number) {
        words.set(CONDEMNED_FILE, number);
    }

    /** Nothing before this position is kept. */
    public long historyStart() {
        return words.get(HISTORY_START);
    }

    /** The bytes of the batches that no retained group names. */
    public long expiredVolume() {
        return words.get(EXPIRED_VOLUME);
    }

    /** Neither ever moves back. Call it before anything is deleted. */
    public void expire(long position, long volume) {
        words.set(HISTORY_START, Math.max(position, historyStart()));
        words.set(EXPIRED_VOLUME, Math.max(volume, expiredVolume()));
    }

    /** The checkpoint to go back to, if no batch can be found. */
    public long expiredCheckpoint() {
        return words.get(EXPIRED_CHECKPOINT);
    }

    public void setExpiredCheckpoint(long checkpoint) {
        words.set(EXPIRED_CHECKPOINT, checkpoint);
    }

    public void force() {
        words.force();
    }

    /** Zero until there is one. */
    public int newestFile() {
        return (int) words.get(NEWEST_FILE);
    }

    /** Publishes that file to readers, and with it every batch of the files before. */
    public void setNewestFile(int number) {
        words.set(NEWEST_FILE, number);
    }

    /** If not, the writer's counters are exact. If so, the queue may hold a batch more than they say. */
    public boolean isOpen() {
        return words.get(OPEN) != 0;
    }

    public void setOpen(boolean open) {
        words.set(OPEN, open ? 1 : 0);
    }

    long writerPid() {
        return words.get(WRITER_PID);
    }

    void setWriterPid(long pid) {
        words.set(WRITER_PID, pid);
    }

    /** A remote writer that comes back may go on only if this is still its own. */
    public long ticket() {
        return words.get(TICKET);
    }

    public void setTicket(long ticket) {
        words.set(TICKET, ticket);
    }

    public boolean isPaused() {
        return words.get(PAUSED) != 0;
    }

    void setPaused(boolean paused) {
        words.set(PAUSED, paused ? 1 : 0);
    }

    public boolean isDropped() {
        return words.get(DROPPED) != 0;
    }

    void setDropped() {
        words.set(DROPPED, 1);
    }

    public Tail tail() {
        // Loaded first and stored last, so the other fields are never behind it.
        long end = words.get(END);
        return new Tail(words.get(ENQUEUED_SEQUENCE), words.get(ENQUEUED_VOLUME), words.get(CHECKPOINT), end);
    }

    public void setTail(long sequence, long volume, long checkpoint, long end) {
        words.set(ENQUEUED_SEQUENCE, sequence);
        words.set(ENQUEUED_VOLUME, volume);
        words.set(CHECKPOINT, checkpoint);
        words.set(END, end);
    }

    /** For the endpoint's writer, while these counters are open. Nothing else may set the tail meanwhile. */
    public TailWriter tailWriter() {
        return new TailWriter(words);
    }

    /** Sets the tail at the cost of one store for each value. */
    public static final class TailWriter {
        private final CheckedWords.BusyCell sequence;
        private final CheckedWords.BusyCell volume;
        private final CheckedWords.BusyCell checkpoint;
        private final CheckedWords.BusyCell end;

        private TailWriter(CheckedWords words) {
            sequence = words.new BusyCell(ENQUEUED_SEQUENCE);
            volume = words.new BusyCell(ENQUEUED_VOLUME);
            checkpoint = words.new BusyCell(CHECKPOINT);
            end = words.new BusyCell(END);
        }

        public void grow(long lastSequence, long totalVolume) {
            sequence.set(lastSequence);
            volume.set(totalVolume);
        }

        /** Follows {@link #grow}, for a new batch. */
        public void setEnd(long latestCheckpoint, long position) {
            checkpoint.set(latestCheckpoint);
            end.set(position);
        }
    }

    /** The commit word of a batch that was still growing when its bytes were forced. */
    public record ForcedCommit(long position, long word) {}

    /** The last two that were noted. Either may have been torn, or have reached the disk without its bytes. */
    public List<ForcedCommit> forcedCommits() {
        return List.of(forcedCommit(0), forcedCommit(1));
    }

    private ForcedCommit forcedCommit(int slot) {
        int cell = FORCED_COMMITS + slot * FORCED_COMMIT_BYTES;
        return new ForcedCommit(words.get(cell), words.get(cell + CheckedWords.CELL_BYTES));
    }

    /** Takes the place of the older of the two, which the last force has made needless. */
    public void noteForcedCommit(long position, long word) {
        ForcedCommit first = forcedCommit(0);
        ForcedCommit second = forcedCommit(1);
        boolean isFirstOlder = first.position() != second.position()
                ? first.position() < second.position()
                : CommitWord.addedBytes(first.word()) < CommitWord.addedBytes(second.word());
        int cell = FORCED_COMMITS + (isFirstOlder ? 0 : FORCED_COMMIT_BYTES);
        words.set(cell, position);
        words.set(cell + CheckedWords.CELL_BYTES, word);
    }

    /** The first file of the part of the queue whose writer wants its expired files back, or 0. */
    public int reusingPart() {
        return (int) words.get(REUSING_PART);
    }

    public void setReusingPart(int firstFile) {
        words.set(REUSING_PART, firstFile);
    }

    /** A reboot cannot have lost a batch up to here, so one that is missing is damage. */
    public Tail forcedTail() {
        return new Tail(
                words.get(FORCED_SEQUENCE),
                words.get(FORCED_VOLUME),
                words.get(FORCED_CHECKPOINT),
                words.get(FORCED_END));
    }

    public void setForcedTail(Tail tail) {
        words.set(FORCED_SEQUENCE, tail.sequence());
        words.set(FORCED_CHECKPOINT, tail.checkpoint());
        words.set(FORCED_END, tail.end());
        words.set(FORCED_VOLUME, tail.volume());
        force();
    }

    /** The initiator has been told of every refusal up to this sequence. */
    public long told() {
        return words.get(TOLD);
    }

    public void setTold(long sequence) {
        words.set(TOLD, sequence);
    }

    public long appliedSequence() {
        return words.get(APPLIED_SEQUENCE);
    }

    public long appliedVolume() {
        return words.get(APPLIED_VOLUME);
    }

    public long refused() {
        return words.get(REFUSED);
    }

    /** Reads what {@link #settle} stored. */
    public Progress progress() {
        Progress progress = new Progress();
        progress.position = words.get(APPLIED_POSITION);
        progress.sequence = appliedSequence();
        progress.volume = appliedVolume();
        progress.refused = refused();
        readLedger(progress.ledger);
        return progress;
    }

    /** Stores the worker's progress and wakes the initiator. If this is cut short, the journal has the rest. */
    public void settle(Progress progress) {
        if (!arena.scope().isAlive()) {
            throw new IllegalStateException("the counters are closed");
        }
        if (progress.ledgerChanged) {
            writeLedger(progress.ledger);
        }
        // A load of these cells would fetch the line that the initiator polls, and the store would then fetch it again.
        refused.set(progress.refused);
        appliedVolume.set(progress.volume);
        // Publishes the group's writes and the ledger to the initiator, which acquires this to answer a flush.
        appliedSequence.set(progress.sequence);
        // Last, because a position that is behind only costs the next worker some reading.
        appliedPosition.set(progress.position);
        signal.ring();
    }

    private void writeLedger(Ledger ledger) {
        if (ledgerBuffer == null) {
            ledgerBuffer = new byte[LEDGER_CAPACITY];
        }
        long version = ledgerVersion() + 1;
        // Each word is a release store, so a reader still on the slot of two versions ago sees the version move first.
        words.setBytes(ledgerOffset(version), ledgerBuffer, ledger.write(MemorySegment.ofArray(ledgerBuffer), 0));
        words.set(LEDGER_VERSION, version);
    }

    int fullRing() {
        return (int) words.get(FULL_RING);
    }

    public void setFullRing(int generation) {
        words.set(FULL_RING, generation);
    }

    /** Zero until a request has been refused. */
    public long ledgerVersion() {
        return words.get(LEDGER_VERSION);
    }

    /** Reads the ledger, and returns the version that it was. */
    public long readLedger(Ledger ledger) {
        byte[] copy = new byte[LEDGER_CAPACITY];
        long version;
        do {
            version = ledgerVersion();
            words.getBytes(ledgerOffset(version), copy);
        } while (version != ledgerVersion());
        ledger.read(MemorySegment.ofArray(copy), 0);
        return version;
    }

    private static int ledgerOffset(long version) {
        return LEDGERS + (int) (version & 1) * LEDGER_SLOT_BYTES;
    }

    public Signal signal() {
        return signal;
    }

    public Note problem() {
        return new Note(words, PROBLEM_LENGTH, PROBLEM);
    }

    @Override
    public void close() {
        arena.close();
    }

    /**
     * The end of a queue, as its last batch left it.
     *
     * @param end the position after that batch, or that of the batch itself if it may have grown, or 0 if there is none
     */
    public record Tail(long sequence, long volume, long checkpoint, long end) {
        /** Where a reader starts who wants only what follows. */
        public Progress asProgress() {
            Progress from = new Progress();
            from.position = end;
            from.sequence = sequence;
            from.volume = volume;
            return from;
        }
    }
}
