package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.Status;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's unreported refusals. The worker cannot know which flushes the initiator will wait for, so the ledger
 * keeps one entry for each stretch between flushes, until a batch says that the initiator has been told.
 *
 * <p>A refusal that went to a result has no entry, since only the initiator knows whether the result has delivered it.
 * The ledger keeps just the latest such refusal, which is enough to break a fence.
 *
 * <pre>
 *  0  u16 number of entries, u8 op and u8 status of the latest refusal that went to a result, or zeros
 *  4  for each entry:
 *      0  u64 sequence of the first refusal     24  u8 its op, u8 its status, u8 whether a flush followed, u8 zero
 *      8  u64 sequence of the last refusal      28  u32 its region
 *     16  u64 number of refusals                32  u64 its offset, u64 length, u64 limit
 *     u64 sequence of the latest refusal that went to a result, if there is one
 * </pre>
 */
public final class Ledger {
    /**
     * How many of its latest flushes an initiator can tell apart. Older stretches are merged to bound the ledger, so an
     * initiator that waits for an older flush gets the answer of the oldest distinct flush.
     */
    public static final int DISTINCT_FLUSHES = 16;

    private static final int MAX_ENTRIES = DISTINCT_FLUSHES + 1;
    private static final int ENTRY_BYTES = 56;
    public static final int MAX_BYTES = Integer.BYTES + MAX_ENTRIES * ENTRY_BYTES + Long.BYTES;

    /** The refusals of one stretch, with the details of the first refusal. */
    public record Entry(long firstSequence, long lastSequence, long count, int op, Refusal first, boolean flushed) {
        /** This entry and the other as one, whichever comes first. Either may lie within the other. */
        public Entry with(@Nullable Entry other) {
            if (other == null) {
                return this;
            }
            Entry early = other.firstSequence < firstSequence ? other : this;
            long last = Math.max(lastSequence, other.lastSequence);
            return new Entry(early.firstSequence, last, count + other.count, early.op, early.first, true);
        }

        Entry plus(Entry later) {
            return new Entry(firstSequence, later.lastSequence, count + later.count, op, first, later.flushed);
        }
    }

    /** A refusal that went to a result, which has the details. */
    public record RefusedResult(long sequence, int op, Status status) {}

    private final List<Entry> entries = new ArrayList<>();
    private @Nullable RefusedResult refusedResult;

    public boolean isEmpty() {
        return entries.isEmpty() && refusedResult == null;
    }

    /** The first refusal that the ledger can name. */
    public long firstSequence() {
        long first = entries.isEmpty() ? Long.MAX_VALUE : entries.getFirst().firstSequence;
        return refusedResult == null ? first : Math.min(first, refusedResult.sequence);
    }

    public @Nullable RefusedResult refusedResult() {
        return refusedResult;
    }

    public void addRefusedResult(long sequence, int op, Status status) {
        refusedResult = new RefusedResult(sequence, op, status);
    }

    /** Adds {@code count} consecutive refusals. */
    public void add(long firstSequence, long count, int op, Refusal first) {
        Entry entry = new Entry(firstSequence, firstSequence + count - 1, count, op, first, false);
        if (!entries.isEmpty() && !entries.getLast().flushed) {
            entries.add(entries.removeLast().plus(entry));
            return;
        }
        append(entry);
    }

    /** Merges in a later state of the same endpoint's ledger, keeping the entries that {@code later} has forgotten. */
    public void takeIn(Ledger later) {
        long laterStart = later.entries.isEmpty() ? Long.MAX_VALUE : later.entries.getFirst().firstSequence;
        while (!entries.isEmpty() && entries.getLast().firstSequence >= laterStart) {
            entries.removeLast();
        }
        for (int i = 0; i < later.entries.size(); i++) {
            Entry entry = later.entries.get(i);
            if (entries.isEmpty() || entry.lastSequence > entries.getLast().lastSequence) {
                append(entry);
            }
        }
    }

    private void append(Entry entry) {
        if (entries.size() == MAX_ENTRIES) {
            Entry oldest = entries.removeFirst();
            entries.set(0, oldest.plus(entries.getFirst()));
        }
        entries.add(entry);
    }

    /** Ends the current stretch at a flush, and returns whether that changed anything. */
    public boolean flush() {
        if (entries.isEmpty() || entries.getLast().flushed) {
            return false;
        }
        Entry last = entries.removeLast();
        return entries.add(new Entry(last.firstSequence, last.lastSequence, last.count, last.op, last.first, true));
    }

    /** Drops the refusals that end at or before sequence {@code told}, and returns whether there were any. */
    public boolean forget(long told) {
        boolean changed = refusedResult != null && refusedResult.sequence <= told;
        if (changed) {
            refusedResult = null;
        }
        while (!entries.isEmpty() && entries.getFirst().lastSequence <= told) {
            entries.removeFirst();
            changed = true;
        }
        return changed;
    }

    /** The entries after sequence {@code told} and up to a flush, as one entry, or null if there are none. */
    public @Nullable Entry between(long told, long flushSequence) {
        Entry sum = null;
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            if (entry.lastSequence > told && entry.firstSequence <= flushSequence) {
                sum = sum == null ? entry : sum.plus(entry);
            }
        }
        return sum;
    }

    public void copyFrom(Ledger other) {
        refusedResult = other.refusedResult;
        entries.clear();
        for (int i = 0; i < other.entries.size(); i++) {
            entries.add(other.entries.get(i));
        }
    }

    /** How many bytes {@link #write} writes. */
    public int bytes() {
        return Integer.BYTES + entries.size() * ENTRY_BYTES + (refusedResult == null ? 0 : Long.BYTES);
    }

    public int write(MemorySegment bytes, long start) {
        int outcome = refusedResult == null ? 0 : refusedResult.op | StatusCodes.codeOf(refusedResult.status) << 8;
        bytes.set(I32, start, entries.size() | outcome << 16);
        long at = start + Integer.BYTES;
        for (Entry entry : entries) {
            bytes.set(I64, at, entry.firstSequence);
            bytes.set(I64, at + 8, entry.lastSequence);
            bytes.set(I64, at + 16, entry.count);
            bytes.set(
                    I32,
                    at + 24,
                    entry.op | StatusCodes.codeOf(entry.first.status()) << 8 | (entry.flushed ? 1 << 16 : 0));
            bytes.set(I32, at + 28, entry.first.generation());
            bytes.set(I64, at + 32, entry.first.offset());
            bytes.set(I64, at + 40, entry.first.length());
            bytes.set(I64, at + 48, entry.first.limit());
            at += ENTRY_BYTES;
        }
        if (refusedResult != null) {
            bytes.set(I64, at, refusedResult.sequence);
        }
        return bytes();
    }

    /**
     * Checks that the bytes are exactly one ledger.
     *
     * @throws IllegalArgumentException if they are not
     */
    public static void check(MemorySegment bytes) {
        long length = bytes.byteSize();
        if (length < Integer.BYTES || length != storedLength(bytes.get(I32, 0))) {
            throw new IllegalArgumentException("a ledger's entries do not fill its " + length + " bytes");
        }
        new Ledger().read(bytes, 0);
    }

    private static int storedLength(int header) {
        return Integer.BYTES + (header & 0xFFFF) * ENTRY_BYTES + (header >>> 16 == 0 ? 0 : Long.BYTES);
    }

    /** Replaces the refusals with stored ones. */
    public void read(MemorySegment bytes, long start) {
        int header = bytes.get(I32, start);
        int count = header & 0xFFFF;
        if (count > MAX_ENTRIES) {
            throw new IllegalArgumentException("a ledger cannot have " + count + " entries");
        }
        refusedResult = header >>> 16 == 0
                ? null
                : new RefusedResult(
                        bytes.get(I64, start + storedLength(header) - Long.BYTES),
                        header >>> 16 & 0xFF,
                        StatusCodes.statusOf(header >>> 24));
        entries.clear();
        for (long at = start + Integer.BYTES; entries.size() < count; at += ENTRY_BYTES) {
            Refusal first = new Refusal(
                    StatusCodes.statusOf(bytes.get(I8, at + 25)),
                    bytes.get(I32, at + 28),
                    bytes.get(I64, at + 32),
                    bytes.get(I64, at + 40),
                    bytes.get(I64, at + 48));
            entries.add(new Entry(
                    bytes.get(I64, at),
                    bytes.get(I64, at + 8),
                    bytes.get(I64, at + 16),
                    Byte.toUnsignedInt(bytes.get(I8, at + 24)),
                    first,
                    bytes.get(I8, at + 26) != 0));
        }
    }
}
