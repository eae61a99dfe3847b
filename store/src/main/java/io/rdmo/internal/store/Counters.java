package io.rdmo.internal.store;

import static io.rdmo.internal.store.CountersLayout.*;

import io.rdmo.internal.os.FutexWord;
import io.rdmo.internal.request.CommitWord;
import io.rdmo.internal.request.Ledger;
import io.rdmo.internal.request.Progress;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's shared words: the progress of its writer, and of the worker. Any thread may read them. {@link
 * CountersLayout} has the file's layout.
 */
public final class Counters implements AutoCloseable {
    private final Arena arena;
    private final CheckedWords words;
    private final FutexWord signal;

    // Only the thread that calls settle() uses these cells.
    private final CheckedWords.BusyCell refused;
    private final CheckedWords.BusyCell appliedVolume;
    private final CheckedWords.BusyCell appliedSequence;
    private final CheckedWords.BusyCell appliedPosition;

    /** The buffer in which {@link #settle} encodes a ledger. Most endpoints never have a ledger. */
    private byte @Nullable [] ledgerBuffer;

    /** Takes ownership of the arena. The stamp and the unforced boot serve only to upgrade a file of version 1. */
    Counters(Path file, long stamp, LongSupplier unforcedBoot, MapMode mode, Arena arena) throws IOException {
        this.arena = arena;
        try {
            words = PAGE.open(file, mode, arena, (old, blank) -> convert(old, blank, stamp, unforcedBoot.getAsLong()));
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
        signal = new FutexWord(words.bytes(), SIGNAL);
        refused = words.new BusyCell(REFUSED);
        appliedVolume = words.new BusyCell(APPLIED_VOLUME);
        appliedSequence = words.new BusyCell(APPLIED_SEQUENCE);
        appliedPosition = words.new BusyCell(APPLIED_POSITION);
    }

    public long id() {
        return words.get(ID);
    }

    /** Ties the file to its target and name, so that a copy elsewhere is never mistaken for another endpoint. */
    long stamp() {
        return words.get(STAMP);
    }

    /** The boot in which the counters are valid. After a reboot, the queue and the counters may disagree. */
    public long boot() {
        return words.get(BOOT);
    }

    /** A hash of this file's inode. A copy of the file has the original's hash until the copy is repaired. */
    long inode() {
        return words.get(INODE);
    }

    void setInode(long inode) {
        words.set(INODE, inode);
    }

    public void copySurvivorsTo(Counters copy) {
        copy.limitSurvivors(words.get(SURVIVING_SEQUENCE), words.get(SURVIVING_VOLUME));
    }

    public void setBoot(long boot) {
        words.set(BOOT, boot);
    }

    /** Records where the queue ended after a restart or a copy. Later sequences belong to new requests. */
    public void limitSurvivors(long sequence, long volume) {
        words.set(SURVIVING_SEQUENCE, Math.min(sequence, words.get(SURVIVING_SEQUENCE)));
        words.set(SURVIVING_VOLUME, Math.min(volume, words.get(SURVIVING_VOLUME)));
    }

    /** Call this before journalling new requests, once the worker has abandoned any group that names lost ones. */
    public void forgetSurvivors() {
        if (!hasSurvived(ALL, ALL)) {
            words.set(SURVIVING_SEQUENCE, ALL);
            words.set(SURVIVING_VOLUME, ALL);
            force();
        }
    }

    /** Whether the queue still reached that far after each restart or copy since a worker last served the endpoint. */
    public boolean hasSurvived(long sequence, long volume) {
        return sequence <= words.get(SURVIVING_SEQUENCE) && volume <= words.get(SURVIVING_VOLUME);
    }

    /** Whether the endpoint's name was generated, in which case the endpoint expires with its history. */
    public boolean isUnnamed() {
        return words.get(UNNAMED) != 0;
    }

    public void setUnnamed(boolean unnamed) {
        words.set(UNNAMED, unnamed ? 1 : 0);
    }

    public int condemnedFile() {
        return (int) words.get(CONDEMNED_FILE);
    }

    /** Makes a live writer leave that file, in which new batches might never be found. */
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

    /** Advances the start of history and the expired volume, never backwards. Call this before deleting anything. */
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

    /** The number of the newest queue file, or 0 if there is none yet. */
    public int newestFile() {
        return (int) words.get(NEWEST_FILE);
    }

    /** Publishes that file to readers, and with it every batch of the files before. */
    public void setNewestFile(int number) {
        words.set(NEWEST_FILE, number);
    }

    /** Whether a writer has not closed the endpoint. The queue may then hold one batch more than the tail says. */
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

    /** Identifies the latest remote writer. A writer that reconnects may continue only if the ticket is its own. */
    public long ticket() {
        return words.get(TICKET);
    }

    public void setTicket(long ticket) {
        words.set(TICKET, ticket);
    }

    public boolean isPaused() {
        return words.get(PAUSED) != 0;
    }

    public void setPaused(boolean paused) {
        words.set(PAUSED, paused ? 1 : 0);
    }

    public boolean isDropped() {
        return words.get(DROPPED) != 0;
    }

    void setDropped() {
        words.set(DROPPED, 1);
    }

    public Tail tail() {
        // The end is loaded first and stored last, so the other fields are never behind it.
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

        /** Call this after {@link #grow}, for a new batch. */
        public void setEnd(long latestCheckpoint, long position) {
            checkpoint.set(latestCheckpoint);
            end.set(position);
        }
    }

    /** The commit word of a batch that was still growing when its bytes were forced. */
    public record ForcedCommit(long position, long word) {}

    /** The last two forced commits noted. Either may be torn, or may have reached the disk without its bytes. */
    public List<ForcedCommit> forcedCommits() {
        return List.of(forcedCommit(0), forcedCommit(1));
    }

    private ForcedCommit forcedCommit(int slot) {
        int cell = FORCED_COMMITS + slot * FORCED_COMMIT_BYTES;
        return new ForcedCommit(words.get(cell), words.get(cell + CheckedWords.CELL_BYTES));
    }

    /** Replaces the older of the two forced commits, which the last force has made obsolete. */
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

    /** The first file number of the part whose writer reuses its expired files, or 0. */
    public int reusingPart() {
        return (int) words.get(REUSING_PART);
    }

    public void setReusingPart(int firstFile) {
        words.set(REUSING_PART, firstFile);
    }

    /** The tail at the queue's last force. No reboot can lose a batch before it, so a missing batch is damage. */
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

    /** Whether power loss could take requests of a writer with a memo, or stores to its memo, and leave no trace. */
    public boolean hasUnforcedMemo() {
        return words.get(UNFORCED_MEMO) != 0;
    }

    public void setUnforcedMemo(boolean isUnforced) {
        words.set(UNFORCED_MEMO, isUnforced ? 1 : 0);
    }

    /** The checkpoint after which power loss or a restore may have taken requests, until a writer acknowledges it. */
    public OptionalLong possibleLoss() {
        long stored = words.get(POSSIBLE_LOSS);
        return stored == 0 ? OptionalLong.empty() : OptionalLong.of(stored - 1);
    }

    /** Keeps the earlier of two losses. */
    public void notePossibleLoss(long checkpoint) {
        words.set(POSSIBLE_LOSS, Math.clamp(checkpoint, 0, possibleLoss().orElse(Long.MAX_VALUE - 1)) + 1);
    }

    void forgetPossibleLoss() {
        words.set(POSSIBLE_LOSS, 0);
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

    /** Stores the worker's progress and wakes the initiator. If the worker dies midway, the journal has the rest. */
    public void settle(Progress progress) {
        if (!arena.scope().isAlive()) {
            throw new IllegalStateException("the counters are closed");
        }
        if (progress.ledgerChanged) {
            writeLedger(progress.ledger);
        }
        // Store without loading: a load would fetch the line that the initiator polls, and the store refetch it.
        refused.set(progress.refused);
        appliedVolume.set(progress.volume);
        // Publishes the group's writes and the ledger to the initiator, which acquires the sequence to answer a flush.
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

    public int fullRing() {
        return (int) words.get(FULL_RING);
    }

    public void setFullRing(int generation) {
        words.set(FULL_RING, generation);
    }

    /** Zero until a request has been refused. */
    public long ledgerVersion() {
        return words.get(LEDGER_VERSION);
    }

    /** Reads the ledger, and returns the version that was read. */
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

    public FutexWord signal() {
        return signal;
    }

    public HaltReason haltReason() {
        return new HaltReason(words, PROBLEM_LENGTH, PROBLEM);
    }

    @Override
    public void close() {
        arena.close();
    }

    /**
     * The end of a queue, as its last batch left it.
     *
     * @param end the position after that batch, or of the batch itself if it may have grown, or 0 with no batch
     */
    public record Tail(long sequence, long volume, long checkpoint, long end) {
        /** The starting point for a reader that wants only the batches after this tail. */
        public Progress asProgress() {
            return Progress.at(sequence, end, volume);
        }
    }
}
