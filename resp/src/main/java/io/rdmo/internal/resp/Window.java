package io.rdmo.internal.resp;

import io.rdmo.Status;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint's latest numbers were used for, in its memo. An entry is stored before its request is enqueued, so
 * it is void while its number is beyond the endpoint's checkpoint, and is overwritten before that changes.
 *
 * <pre>
 * an entry, in slot (number mod SLOTS)
 *  0  u64 the request's fingerprint
 *  8  u64 its result's value
 * 16  u32 its result: 0 for none, 1 if applied, or 2 + the ordinal of its status
 * 20  u32 a check of the number, the fingerprint, and any result
 * </pre>
 */
final class Window {
    static final int NUMBERS = 65_536;

    /** The spare slots take the entries of a batch that may never be enqueued. */
    private static final int SLOTS = NUMBERS + Limits.BATCH_WRITES;

    private static final int VALUE = 8;
    private static final int RESULT_AND_CHECK = 16;
    private static final int ENTRY_BYTES = 24;
    private static final int APPLIED = 1;
    private static final int FIRST_STATUS = 2;
    private static final List<Status> STATUSES = List.of(Status.values());

    static final int BYTES = SLOTS * ENTRY_BYTES;
    static final ValueLayout.OfLong I64 = ValueLayout.JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN);

    /** A request's result. The value of a refused request is that of its condition's word, or 0. */
    record Outcome(@Nullable Status refusal, long value) {}

    enum Match {
        SAME,
        OTHER,
        FORGOTTEN
    }

    private final MemorySegment entries;

    Window(MemorySegment entries) {
        this.entries = entries;
    }

    void put(long number, long fingerprint) {
        long at = offset(number);
        entries.set(I64, at, fingerprint);
        entries.set(I64, at + RESULT_AND_CHECK, seal(number, fingerprint, 0, 0));
    }

    /** Compares a request with the one that was enqueued under that number. */
    Match match(long number, long fingerprint) {
        return !has(number)
                ? Match.FORGOTTEN
                : entries.get(I64, offset(number)) == fingerprint ? Match.SAME : Match.OTHER;
    }

    @Nullable
    Outcome outcome(long number) {
        long at = offset(number);
        int result = (int) entries.get(I64, at + RESULT_AND_CHECK);
        return !has(number) || result < APPLIED || result >= FIRST_STATUS + STATUSES.size()
                ? null
                : new Outcome(
                        result == APPLIED ? null : STATUSES.get(result - FIRST_STATUS), entries.get(I64, at + VALUE));
    }

    /** Does nothing if the number has been forgotten. */
    @SuppressWarnings("EnumOrdinal") // A golden-bytes test pins the ordinals.
    void setOutcome(long number, Outcome outcome) {
        if (has(number)) {
            long at = offset(number);
            int result = outcome.refusal == null ? APPLIED : FIRST_STATUS + outcome.refusal.ordinal();
            entries.set(I64, at + VALUE, outcome.value);
            // A kill between the two stores must leave an entry with no result.
            VarHandle.storeStoreFence();
            entries.set(I64, at + RESULT_AND_CHECK, seal(number, entries.get(I64, at), result, outcome.value));
        }
    }

    private boolean has(long number) {
        long at = offset(number);
        long sealed = entries.get(I64, at + RESULT_AND_CHECK);
        int result = (int) sealed;
        return sealed == seal(number, entries.get(I64, at), result, result == 0 ? 0 : entries.get(I64, at + VALUE));
    }

    /** The check is odd, so an entry of zeros never passes. */
    private static long seal(long number, long fingerprint, int result, long value) {
        long check = mix(mix(mix(mix(0, number), fingerprint), result), value);
        return ((check | 1) << Integer.SIZE) | Integer.toUnsignedLong(result);
    }

    /** Adds a word to a hash. For either argument, different values of the other give different hashes. */
    static long mix(long hash, long word) {
        long mixed = (hash ^ word) * 0x9E37_79B9_7F4A_7C15L;
        return mixed ^ (mixed >>> Integer.SIZE);
    }

    private static long offset(long number) {
        return number % SLOTS * ENTRY_BYTES;
    }
}
