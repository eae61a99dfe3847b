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
 * A file that a writer fills with batches, one {@link Claim} after another. The writer's thread uses it. Another may
 * prepare it first, and may {@link #giveBack} its disk at any time.
 */
final class ClaimedFile {
    /** Chronicle allows an excerpt a quarter of a file. Each of those has room for the largest batch. */
    private static final int CLAIMS_OF_A_WHOLE_FILE = 4;

    /** How far ahead of its batches a writer keeps the disk for itself. */
    private static final int TAKEN_STEP = 2 << 20;

    private static final int FLUSH_BATCH_BYTES = BatchLayout.HEADER_BYTES + BatchLayout.RECORD_HEADER_BYTES;

    /** To store more zeros than this would cost more than a hole does. */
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

    /** The writer can store anywhere below this. */
    private int taken;

    // The latest word that the writer stored, by which it notices that the file has been overwritten.
    private int lastOffset;
    private long lastWord;

    /** It takes over a mapping that was kept, and uses it if it is of this file. The appender must have just started it. */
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

    /** Backs all of it, so that the writer then needs nothing of the kernel. It is too slow for the writer's own thread. */
    synchronized void backWhole() throws IOException {
        prefaulter.fill();
    }

    /** Claims all of it, which frees the appender to go on to the next file. */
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

    /** Whether the file has been removed, moved or replaced. It costs a system call. */
    boolean isGone() {
        return watch.isGone();
    }

    /** False if the file has been cut or overwritten where the writer is. */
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

    /** Makes {@link #room} for a batch, or returns false if that takes another file. */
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

    /** Claims as much as the disk's next step covers, in whole batches of that length with a flush each, which wastes little. */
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

    /** Where the commit word of the batch at the offset goes. The caller stores it there while the batch grows. */
    long commitAddress() {
        return address + offset;
    }

    void notePublished(long word) {
        lastOffset = offset;
        lastWord = word;
    }

    /** Publishes a batch of that length for good. What follows it must read as no batch by then. */
    void close(long word, int length) {
        RawMemory.putLong(address + offset + length, 0);
        int next = Claim.padded(offset + length);
        RawMemory.putLong(address + next, 0);
        RawMemory.releaseLong(commitAddress(), word);
        notePublished(word);
        offset = next;
    }

    /** Leaves a growing batch of that length as it is. */
    void passOver(int length) {
        offset = Claim.padded(offset + length);
    }

    /** Frees the disk that a quiet writer has not taken. It finds that disk again if it comes back. */
    synchronized void giveBack() {
        // The page at a claim's start has Chronicle's headers, and the zero at which a reader stops.
        claims.forEach(ahead -> ahead.erase(path, Math.max(taken, ahead.first() + CommitWord.BYTES)));
        prefaulter.retreat(taken);
    }

    boolean isMostlyUsed() {
        return offset > QueueLayout.BYTES / 2;
    }

    /** For a file that no reader has been told of. If it cannot be deleted, the next writer or retention does that. */
    void delete() {
        mapping.unmap();
        if (!isGone()) {
            var _ = path.toFile().delete();
        }
    }

    /** Leaves nothing after the last batch: no disk, and no bytes of a discarded batch or of the file's earlier life. */
    synchronized void finish() {
        if (isGone()) {
            return;
        }
        if (claimsUsed == claims.size() && claim.end() <= taken && claim.end() - offset <= MAX_ZEROED_BYTES) {
            // A hole would break up a huge page that the file's next life wants whole.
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
