package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.memory.Atomics;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's results. The writer claims a free slot for each request that asks for its result, and names the slot in
 * the request. The engine stores the answer while it stages the request, so every journalled request has its answer
 * already. An answer counts only once the endpoint's progress has passed its request, since until its group is in the
 * journal the request may be staged again with another outcome. The writer frees the slot when it has the answer.
 *
 * <pre>
 *      0  64 bytes for the header of the table's file
 *     64  16,384 claims    u64: 0xFFFF if free; else the low 48 bits of the sequence, above 16 bits that check them
 * 131136  16,384 answers   i64 value; u64: a 48-bit hash of the sequence and the whole answer, above u8 op and
 *                          u8 status, which are 0 if the request was applied
 * 393280  16,384 refusals  u64 region, u64 offset, u64 length, u64 limit
 * </pre>
 *
 * Any thread may use a table, on slots that no other thread is writing.
 */
public final class ResultTable implements ResultSink {
    public static final int SLOTS = 16_384;
    public static final int NO_SLOT = -1;
    public static final long FREE = 0;
    public static final long DAMAGED = -1;
    public static final int ANSWER_BYTES = 16;
    public static final int REFUSAL_BYTES = 32;

    private static final int CLAIMS = 64;
    private static final int ANSWERS = CLAIMS + SLOTS * Long.BYTES;
    private static final int REFUSALS = ANSWERS + SLOTS * ANSWER_BYTES;
    public static final int BYTES = REFUSALS + SLOTS * REFUSAL_BYTES;

    private static final long LOW_BITS = 0xFFFF;
    /** Not zero, so that a block which damage has zeroed does not read as collected results. */
    private static final long FREE_WORD = 0xFFFF;

    private static final long CLAIM_PRIME = 65_521;

    /** A stored answer. The op is known only for a refusal. */
    public record Answer(long value, int op, @Nullable Refusal refusal) {
        /** The refusal of the request with that sequence, as a ledger would have it, or null if it was applied. */
        public Ledger.@Nullable Entry asEntry(long sequence) {
            return refusal == null ? null : new Ledger.Entry(sequence, sequence, 1, op, refusal, true);
        }
    }

    private final MemorySegment bytes;

    public ResultTable(MemorySegment bytes) {
        this.bytes = bytes;
    }

    /** Creates an empty table in this process's memory. */
    public ResultTable() {
        this(Arena.ofAuto().allocate(BYTES, Long.BYTES));
        format(bytes);
    }

    /** Makes zeroed bytes an empty table. */
    public static void format(MemorySegment zeroed) {
        for (int slot = 0; slot < SLOTS; slot++) {
            zeroed.set(I64, CLAIMS + (long) slot * Long.BYTES, FREE_WORD);
        }
    }

    /** The slot that lies that far after another. The items of a run take successive slots, which wrap round. */
    public static int after(int slot, int distance) {
        return (slot + distance) & (SLOTS - 1);
    }

    /** Claims the slot for a sequence, or frees it if the sequence is {@link #FREE}. */
    public void claim(int slot, long sequence) {
        Atomics.releaseLong(
                bytes, CLAIMS + (long) slot * Long.BYTES, sequence == FREE ? FREE_WORD : claimWord(sequence));
    }

    /** The sequence that has the slot, {@link #FREE} or {@link #DAMAGED}. {@code near} is any recent sequence. */
    public long claimOf(int slot, long near) {
        long word = Atomics.acquireLong(bytes, CLAIMS + (long) slot * Long.BYTES);
        long sequence = near + (((word & ~LOW_BITS) - (near << 16)) >> 16);
        return word == FREE_WORD ? FREE : sequence > 0 && word == claimWord(sequence) ? sequence : DAMAGED;
    }

    @Override
    public boolean isClaimed(int slot) {
        return Atomics.acquireLong(bytes, CLAIMS + (long) slot * Long.BYTES) != FREE_WORD;
    }

    /** Any one changed bit changes the remainder, and every claim is at least two bits away from a free slot. */
    private static long claimWord(long sequence) {
        return sequence << 16 | ((sequence << 16 >>> 16) % CLAIM_PRIME + 3);
    }

    @Override
    public void applied(int slot, long sequence, long value) {
        store(slot, value, checkWord(mix(sequence, value), 0));
    }

    @Override
    public void refused(int slot, long sequence, int op, Refusal refusal) {
        long at = REFUSALS + (long) slot * REFUSAL_BYTES;
        bytes.set(I64, at, refusal.generation());
        bytes.set(I64, at + 8, refusal.offset());
        bytes.set(I64, at + 16, refusal.length());
        bytes.set(I64, at + 24, refusal.limit());
        store(
                slot,
                0,
                checkWord(hashOfRefusal(slot, mix(sequence, 0)), op << 8 | StatusCodes.codeOf(refusal.status())));
    }

    @Override
    public void erase(long first, long last) {
        for (int slot = 0; slot < SLOTS; slot++) {
            long sequence = claimOf(slot, first);
            if (sequence >= first && sequence <= last) {
                store(slot, 0, 0);
            }
        }
    }

    private void store(int slot, long value, long check) {
        bytes.set(I64, ANSWERS + (long) slot * ANSWER_BYTES, value);
        bytes.set(I64, ANSWERS + (long) slot * ANSWER_BYTES + 8, check);
    }

    /** Returns the slot's answer for that sequence, or null if the slot has another request's answer or is damaged. */
    public @Nullable Answer answer(int slot, long sequence) {
        long value = bytes.get(I64, ANSWERS + (long) slot * ANSWER_BYTES);
        long check = bytes.get(I64, ANSWERS + (long) slot * ANSWER_BYTES + 8);
        if (check == checkWord(mix(sequence, value), 0)) {
            return new Answer(value, 0, null);
        }
        return refusedAnswer(slot, sequence, value, check);
    }

    private @Nullable Answer refusedAnswer(int slot, long sequence, long value, long check) {
        int outcome = (int) (check & LOW_BITS);
        if (check != checkWord(hashOfRefusal(slot, mix(sequence, value)), outcome)
                || !StatusCodes.isKnown(outcome & 0xFF)) {
            return null;
        }
        long at = REFUSALS + (long) slot * REFUSAL_BYTES;
        Refusal refusal = new Refusal(
                StatusCodes.statusOf(outcome & 0xFF),
                (int) bytes.get(I64, at),
                bytes.get(I64, at + 8),
                bytes.get(I64, at + 16),
                bytes.get(I64, at + 24));
        return new Answer(value, outcome >>> 8, refusal);
    }

    private long hashOfRefusal(int slot, long start) {
        long hash = start;
        for (int field = 0; field < REFUSAL_BYTES; field += Long.BYTES) {
            hash = mix(hash, bytes.get(I64, REFUSALS + (long) slot * REFUSAL_BYTES + field));
        }
        return hash;
    }

    /** Never zero, so that a slot which was never written holds no request's answer. */
    private static long checkWord(long hash, int outcome) {
        return (mix(hash, outcome) & ~LOW_BITS) | Long.MIN_VALUE | outcome;
    }

    private static long mix(long hash, long more) {
        long mixed = (hash * 0x9E37_79B9_7F4A_7C15L + more) * 0xBF58_476D_1CE4_E5B9L;
        return mixed ^ (mixed >>> 32);
    }

    /** Copies the slot's stored answer out, for a link, with its refusal if it has one. Returns the length. */
    public int copyAnswerTo(int slot, MemorySegment out, long start) {
        MemorySegment.copy(bytes, ANSWERS + (long) slot * ANSWER_BYTES, out, start, ANSWER_BYTES);
        int length = lengthOfCopy(out, start);
        MemorySegment.copy(
                bytes, REFUSALS + (long) slot * REFUSAL_BYTES, out, start + ANSWER_BYTES, length - ANSWER_BYTES);
        return length;
    }

    /**
     * Stores what {@link #copyAnswerTo} wrote, and returns its length.
     *
     * @throws IndexOutOfBoundsException if the bytes end too soon
     */
    public int copyAnswerFrom(int slot, MemorySegment in, long start) {
        int length = lengthOfCopy(in, start);
        MemorySegment.copy(in, start, bytes, ANSWERS + (long) slot * ANSWER_BYTES, ANSWER_BYTES);
        MemorySegment.copy(
                in, start + ANSWER_BYTES, bytes, REFUSALS + (long) slot * REFUSAL_BYTES, length - ANSWER_BYTES);
        return length;
    }

    private static int lengthOfCopy(MemorySegment copy, long start) {
        return (copy.get(I64, start + 8) & LOW_BITS) == 0 ? ANSWER_BYTES : ANSWER_BYTES + REFUSAL_BYTES;
    }
}
