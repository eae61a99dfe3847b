package io.rdmo.internal.queue;

import static net.openhft.chronicle.wire.Wires.META_DATA;
import static net.openhft.chronicle.wire.Wires.SPB_HEADER_SIZE;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RawMemory;
import io.rdmo.internal.os.FileWatch;
import io.rdmo.internal.os.Prefaulter;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.CommitWord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A queue file that a writer fills with batches, one {@link Claim} after another, on the writer's thread. Another
 * thread may prepare the file first, and may call {@link #giveBack} at any time.
 */
final class ClaimedFile {
    /** Chronicle limits an excerpt to a quarter of a file, which is enough for the largest batch. */
    private static final int CLAIMS_OF_A_WHOLE_FILE = 4;

    /** How far ahead of its batches a writer reserves disk that {@link #giveBack} must not free. */
    private static final int TAKEN_STEP = 2 << 20;

    private static final int FLUSH_BATCH_BYTES = BatchLayout.HEADER_BYTES + BatchLayout.RECORD_HEADER_BYTES;

    /** Above this size, punching a hole is cheaper than storing zeros. */
    static final int MAX_ZEROED_BYTES = 256 << 10;

    final int number;
    final WritableMapping mapping;

    private final Path path;
    private final FileWatch watch;
    private final long address;
    private final Prefaulter prefaulter;
    private final List<Claim> claims = new ArrayList<>();

    /** Null once the whole file is claimed. */
    private @Nullable Appender appender;

    private int claimsUsed;
    private Claim claim = new Claim(0, 0);

    /** Where the next batch goes, or where the growing one is. */
    private int offset;

    /** The writer can store anywhere below this offset. */
    private int taken;

    // The writer's latest store. If the word differs later, the file has been overwritten.
    private int lastOffset;
    private long lastWord;

    /** The appender must have just started the file. Uses {@code kept} if it maps this file, or else unmaps it. */
    ClaimedFile(Path path, int number, Appender appender, @Nullable WritableMapping kept, boolean isForced)
            throws IOException {
        prefaulter = new Prefaulter(isForced);
        this.path = path;
        this.number = number;
        this.appender = appender;
        boolean isReused = false;
        try {
            watch = new FileWatch(path);
            isReused = kept != null && kept.identity().equals(watch.identity());
            mapping = kept != null && isReused ? kept : WritableMapping.of(path, watch.identity());
        } finally {
            if (kept != null && !isReused) {
                kept.unmap();
            }
        }
        address = mapping.bytes().address();
        prefaulter.follow(path, address, QueueLayout.BYTES, appender.end());
    }

    /** Prefaults the whole file, so the writer needs no kernel calls. Too slow for the writer's own thread. */
    synchronized void backWhole() throws IOException {
        prefaulter.fill();
    }

    /** Claims the whole file, which frees the appender to go on to the next file. */
    synchronized void claimWhole() throws IOException {
        Appender source = Objects.requireNonNull(appender);
        for (int i = 1; i <= CLAIMS_OF_A_WHOLE_FILE; i++) {
            int end = QueueLayout.BYTES / CLAIMS_OF_A_WHOLE_FILE * i - Claim.OVERHEAD_BYTES;
            if (end > prefaulter.end()) {
                // Chronicle stores its headers there, and does not expect a store to meet a full disk.
                prefaulter.allocateAround(end);
            }
            claims.add(source.claim(end));
        }
        appender = null;
    }

    /** Whether the file has been removed, moved or replaced. Costs a system call. */
    boolean isGone() {
        return watch.isGone();
    }

    /** Returns false if the file has been truncated or overwritten at the writer's position. */
    boolean isIntact() {
        try {
            boolean isIntact = offset == 0
                    || ((lastOffset == 0 || RawMemory.getLong(address + lastOffset) == lastWord)
                            && (lastOffset == offset || RawMemory.getLong(address + offset) == 0));
            Faults.surface();
            return isIntact;
        } catch (InternalError cutShort) {
            return false;
        }
    }

    int offset() {
        return offset;
    }

    /** The longest batch that can be written now. */
    int room() {
        return Math.min(claim.end(), taken) - offset - CommitWord.BYTES;
    }

    /** Makes {@link #room} for a batch, or returns false if the batch needs another file. */
    synchronized boolean reserve(int length) throws IOException {
        while (!claim.fits(offset, length)) {
            if (claimsUsed == claims.size() && !claimFor(length)) {
                return false;
            }
            leaveClaim();
            claim = claims.get(claimsUsed++);
            offset = claim.first();
            lastOffset = 0;
        }
        int end = Claim.padded(offset + length) + CommitWord.BYTES;
        prefaulter.reach(end);
        taken = Math.max(taken, (int) Math.min(prefaulter.end(), (end + TAKEN_STEP - 1) & -TAKEN_STEP));
        return true;
    }

    /** Claims the prefaulted space, rounded down to whole batches of that length with a flush each, to waste less. */
    private boolean claimFor(int length) throws IOException {
        int each = Claim.padded(length);
        if (appender == null
                || appender.end() + each + Claim.OVERHEAD_BYTES > QueueLayout.BYTES
                || !appender.isEndIntact()) {
            return false;
        }
        int start = appender.end();
        prefaulter.reach(start + each + Claim.OVERHEAD_BYTES);
        int backed = ((int) prefaulter.end() - start - Claim.OVERHEAD_BYTES) & -Long.BYTES;
        int unit = each + FLUSH_BATCH_BYTES;
        int bytes = backed < unit ? each : backed / unit * unit;
        claims.add(appender.claim(Claim.firstBatch(start) + bytes + CommitWord.BYTES));
        return true;
    }

    /** Erases the rest of the claim, and sends readers on to what follows it. */
    private void leaveClaim() throws IOException {
        int rest = claim.end() - offset;
        if (rest == 0) {
            return;
        }
        prefaulter.reach(offset + CommitWord.BYTES);
        if (rest <= MAX_ZEROED_BYTES && claim.end() <= taken) {
            mapping.bytes().asSlice(offset, rest).fill((byte) 0);
        } else {
            claim.erase(path, offset + CommitWord.BYTES);
        }
        Atomics.releaseInt(mapping.bytes(), offset, META_DATA | (rest - SPB_HEADER_SIZE));
        Faults.surface();
        offset = claim.end();
    }

    /** The address of the current batch's commit word, which the caller updates while the batch grows. */
    long commitAddress() {
        return address + offset;
    }

    void notePublished(long word) {
        lastOffset = offset;
        lastWord = word;
    }

    /** Zeroes the word after the batch, so that no reader finds a batch there, then publishes the final word. */
    void close(long word, int length) {
        RawMemory.putLong(address + offset + length, 0);
        int next = Claim.padded(offset + length);
        RawMemory.putLong(address + next, 0);
        RawMemory.releaseLong(commitAddress(), word);
        notePublished(word);
        offset = next;
    }

    /** Moves past a growing batch of that length, without closing the batch. */
    void passOver(int length) {
        offset = Claim.padded(offset + length);
    }

    /** Frees the disk that a quiet writer has not reserved. The writer allocates it again when needed. */
    synchronized void giveBack() {
        // The page at a claim's start has Chronicle's headers, and the zero at which a reader stops.
        claims.forEach(ahead -> ahead.erase(path, Math.max(taken, ahead.first() + CommitWord.BYTES)));
        prefaulter.retreat(taken);
    }

    boolean isMostlyUsed() {
        return offset > QueueLayout.BYTES / 2;
    }

    /** Deletes a file that was never published to readers. On failure, the next writer or retention deletes it. */
    void delete() {
        mapping.unmap();
        if (!isGone()) {
            var _ = path.toFile().delete();
        }
    }

    /** Clears all after the last batch: allocated disk, a discarded batch, and the stale bytes of a reused file. */
    synchronized void finish() {
        if (isGone()) {
            return;
        }
        if (claimsUsed == claims.size() && claim.end() <= taken && claim.end() - offset <= MAX_ZEROED_BYTES) {
            // Store zeros, since a hole would break up a huge page that is worth keeping for the file's reuse.
            mapping.bytes().asSlice(offset, claim.end() - offset).fill((byte) 0);
            Faults.surface();
        } else {
            claims.forEach(unused -> unused.erase(path, offset));
        }
        if (appender != null) {
            prefaulter.stop(appender.end() + (long) Claim.OVERHEAD_BYTES);
        }
    }
}
