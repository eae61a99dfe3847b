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
import org.jspecify.annotations.Nullable;

/**
 * A queue file that a writer fills with batches, one {@link Claim} after another, on the writer's thread. One other
 * thread at a time may prepare the file, before or while the writer fills it, and may call {@link #giveBack}. That
 * thread prefaults without this object's lock, so the writer does not wait for pages that it does not need yet.
 */
final class ClaimedFile {
    /** Chronicle limits an excerpt to a quarter of a file, which is enough for the largest batch. */
    private static final int CLAIMS_OF_A_WHOLE_FILE = 4;

    /** How far ahead of its batches a writer reserves disk that {@link #giveBack} must not free. */
    private static final int TAKEN_STEP = 2 << 20;

    /** A writer is steady once its prefaulter's steps have grown to this, which takes it four steps. */
    private static final int STEADY_STEP = 1 << 20;

    /** What a lead has beyond one large batch, for a flush and the end of a claim that may come before that batch. */
    private static final int LEAD_SLACK_BYTES = 64 << 10;

    private static final int MAX_CLAIM_OF_SEVERAL_BATCHES = 8 << 20;

    private static final int FLUSH_BATCH_BYTES = BatchLayout.HEADER_BYTES + BatchLayout.RECORD_HEADER_BYTES;

    /** Above this size, punching a hole is cheaper than storing zeros. */
    static final int MAX_ZEROED_BYTES = 256 << 10;

    /** The same in a file that is backed whole for reuse, where a hole's pages would have to be made again. */
    private static final int MAX_ZEROED_BYTES_OF_A_STREAM = 2 << 20;

    final int number;
    final WritableMapping mapping;

    private final Path path;
    private final FileWatch watch;
    private final long address;
    private final Prefaulter prefaulter;
    private final Preparer preparer;
    private final List<Claim> claims = new ArrayList<>();

    /** Null once the whole file is claimed. */
    private @Nullable Appender appender;

    /** Set before the writer has the file. */
    private boolean isBackedWhole;

    private int claimsUsed;
    private Claim claim = new Claim(0, 0);

    /** Where the next batch goes, or where the growing one is. */
    private int offset;

    /** The writer can store anywhere below this offset. */
    private int taken;

    /** How many bytes the writer wants ready beyond its latest batch, or 0 if the writer is not steady. */
    private volatile int lead;

    /** The offset up to which the writer has asked for pages. Beyond the file's end, it asks for the next file too. */
    private volatile int wanted;

    // The writer's latest store. If the word differs later, the file has been overwritten.
    private int lastOffset;
    private long lastWord;

    /** The appender must have just started the file. Uses {@code kept} if it maps this file, or else unmaps it. */
    ClaimedFile(
            Path path,
            int number,
            Appender appender,
            Preparer preparer,
            @Nullable WritableMapping kept,
            boolean isForced)
            throws IOException {
        this.preparer = preparer;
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

    /** Takes over the pace of the writer's previous file. */
    void succeed(ClaimedFile previous) {
        if (previous.lead != 0) {
            lead = previous.lead;
            wanted = lead;
            prefaulter.takeLargestSteps();
        }
    }

    /** Prefaults all of a file that the writer does not have yet, so the writer needs no kernel calls. */
    void backWhole() throws IOException {
        prefaulter.fill();
        isBackedWhole = true;
    }

    /** Prefaults ahead of the writer: the pages that the writer has asked for, or else the rest of the file. */
    void backAhead(boolean isWhole) {
        try {
            prefaulter.reachInSteps(isWhole ? QueueLayout.BYTES : wanted);
        } catch (IOException metByTheWriterIfItLasts) {
            return;
        }
    }

    boolean wantsNextFile() {
        return wanted > QueueLayout.BYTES;
    }

    /**
     * Claims the rest of the file, which frees the appender to go on to the next file. Returns false if the appender's
     * place has been overwritten.
     */
    synchronized boolean claimRest() throws IOException {
        Appender source = appender;
        if (source == null) {
            return true;
        } else if (!source.isEndIntact()) {
            return false;
        }
        for (int i = 1; i <= CLAIMS_OF_A_WHOLE_FILE; i++) {
            int end = QueueLayout.BYTES / CLAIMS_OF_A_WHOLE_FILE * i - Claim.OVERHEAD_BYTES;
            if (end > source.end() + Claim.OVERHEAD_BYTES) {
                if (end > prefaulter.end()) {
                    // Chronicle stores its headers there, and does not expect a store to meet a full disk.
                    prefaulter.allocateAround(end);
                }
                claims.add(source.claim(end));
            }
        }
        appender = null;
        return true;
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
        take(end, length);
        return true;
    }

    /** Takes pages for a batch that ends there, and asks for more if fewer than the lead are ready after the batch. */
    private void take(int end, int length) {
        int step = (int) prefaulter.step();
        // A claim that was made ahead was not cut to whole batches, so the writer may skip almost a batch at its end.
        int batches = claimsUsed < claims.size() ? 2 : 1;
        lead = step < STEADY_STEP ? 0 : Math.max(step / 2, batches * length + LEAD_SLACK_BYTES);
        int backed = (int) prefaulter.end();
        boolean isShort = end + lead > backed;
        // Running out of room brings the writer back here in time to ask, so no other batch needs a check.
        int limit = isShort ? backed : backed - lead;
        taken = Math.max(taken, Math.min(limit, (end + TAKEN_STEP - 1) & -TAKEN_STEP));
        if (isShort) {
            wanted = end + lead;
            preparer.request();
        }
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
        int bytes = Math.max(each, Math.min(backed, MAX_CLAIM_OF_SEVERAL_BATCHES) / unit * unit);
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
        if (isRestCheapToZero()) {
            mapping.bytes().asSlice(offset, rest).fill((byte) 0);
        } else {
            claim.erase(path, offset + CommitWord.BYTES);
        }
        Atomics.releaseInt(mapping.bytes(), offset, META_DATA | (rest - SPB_HEADER_SIZE));
        Faults.surface();
        offset = claim.end();
    }

    private boolean isRestCheapToZero() {
        return claim.end() <= prefaulter.end()
                && claim.end() - offset <= (isBackedWhole ? MAX_ZEROED_BYTES_OF_A_STREAM : MAX_ZEROED_BYTES);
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

    /** Frees the disk beyond what the writer has reserved and its lead. That disk is allocated again when needed. */
    synchronized void giveBack() {
        int kept = taken == 0 ? 0 : taken + lead;
        // The page at a claim's start has Chronicle's headers, and the zero at which a reader stops.
        claims.forEach(ahead -> ahead.erase(path, Math.max(kept, ahead.first() + CommitWord.BYTES)));
        prefaulter.retreat(kept);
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
        if (claimsUsed == claims.size() && isRestCheapToZero()) {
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
