package io.rdmo.internal.request;

import io.rdmo.Status;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Why a request cannot run, as numbers that are cheap to store. {@link #describe} shows their meaning for each status.
 * The client, which rejects early, and the ops share the checks in this class.
 */
public record Refusal(Status status, int generation, long offset, long length, long limit) implements Outcome {
    public static final Refusal MALFORMED = new Refusal(Status.MALFORMED, 0, 0, 0, 0);

    /** The {@code length} of a MALFORMED refusal whose requests were lost in a gap. */
    private static final long LOST = -1;

    /** The {@code limit} of a WRONG_KIND refusal when a ring was needed and the region is plain. */
    private static final long NOT_A_RING = -1;

    /** The {@code limit} of a STALE_REGION refusal when the region may or may not have been created again. */
    private static final long LONG_AGO = -1;

    /** The {@code limit} of a refusal that names no region, if only its status is known. */
    private static final long NO_DETAIL = -1;

    public static Refusal withLostDetail(Status status) {
        return new Refusal(status, 0, 0, 0, NO_DETAIL);
    }

    public static Refusal droppedLongAgo(int generation) {
        return new Refusal(Status.STALE_REGION, generation, 0, 0, LONG_AGO);
    }

    public static Refusal unknownRegion(int generation) {
        return new Refusal(Status.UNKNOWN_REGION, generation, 0, 0, 0);
    }

    public static Refusal tooLarge(long amount, long limit) {
        return new Refusal(Status.TOO_LARGE, 0, 0, amount, limit);
    }

    public static Refusal fenceBroken(long refusedSequence) {
        return new Refusal(Status.FENCE_BROKEN, 0, refusedSequence, 0, 0);
    }

    public static Refusal conditionFailed(int generation, long offset, long found, long expected) {
        return new Refusal(Status.CONDITION_FAILED, generation, offset, found, expected);
    }

    /** The value of the word that failed a condition, or empty for any other refusal. */
    public OptionalLong wordValue() {
        return status == Status.CONDITION_FAILED && generation != 0 ? OptionalLong.of(length) : OptionalLong.empty();
    }

    /** Creates the refusal for the requests of a gap. */
    public static Refusal lost(long firstSequence, long lastSequence) {
        return new Refusal(Status.MALFORMED, 0, firstSequence, LOST, lastSequence);
    }

    /** Returns null if the range lies in a plain region, or else the refusal. */
    public static @Nullable Refusal checkRange(RegionShape region, long offset, long length) {
        if (region.kind() != RegionShape.Kind.PLAIN) {
            return new Refusal(Status.WRONG_KIND, region.generation(), offset, length, region.size());
        }
        return region.contains(offset, length)
                ? null
                : new Refusal(Status.OUT_OF_BOUNDS, region.generation(), offset, length, region.size());
    }

    /** Returns null if the offset names an aligned word of a plain region, or else the refusal. */
    public static @Nullable Refusal checkWord(RegionShape region, long offset) {
        Refusal refusal = checkRange(region, offset, Long.BYTES);
        if (refusal == null && (offset & (Long.BYTES - 1)) != 0) {
            return new Refusal(Status.MISALIGNED, region.generation(), offset, Long.BYTES, region.size());
        }
        return refusal;
    }

    /** Returns null if the region is a ring that could hold a record with that much payload, or else the refusal. */
    public static @Nullable Refusal checkRecord(RegionShape region, long payloadBytes) {
        if (region.kind() != RegionShape.Kind.RING) {
            return new Refusal(Status.WRONG_KIND, region.generation(), 0, payloadBytes, NOT_A_RING);
        }
        long largest = Math.min(RingLayout.largestPayload(region.size()), Limits.PAYLOAD_BYTES);
        return payloadBytes <= largest
                ? null
                : new Refusal(Status.TOO_LARGE, region.generation(), 0, payloadBytes, largest);
    }

    /** Returns a refusal if a scatter's entry overlaps its guard, or else null. Both lie in the given region. */
    public static @Nullable Refusal checkGuard(int generation, long offset, int length, long guardOffset) {
        return length > 0 && offset < guardOffset + Long.BYTES && guardOffset < offset + length
                ? new Refusal(Status.OVERLAPS_POINTER, generation, offset, length, guardOffset)
                : null;
    }

    public String describe(IntFunction<String> regionNames) {
        if (limit == NO_DETAIL && generation == 0) {
            return "the detail was lost with the request's result: rdmo inspect shows the request";
        }
        String region = generation == 0 ? "of generation 0" : regionNames.apply(generation);
        return switch (status) {
            case UNKNOWN_REGION -> "region " + region + " was dropped, or never made";
            case STALE_REGION ->
                "region " + region + " was dropped " + (limit == LONG_AGO ? "long ago" : "and made again")
                        + "; look it up anew";
            case OUT_OF_BOUNDS ->
                text("%,d bytes at offset %,d lie outside %s (%,d bytes)", length, offset, region, limit);
            case MISALIGNED -> text("the word at offset %,d of %s is not on a multiple of 8", offset, region);
            case REGION_FULL ->
                text("%,d bytes at offset %,d do not fit the %,d-byte slice of %s", length, offset, limit, region);
            case OVERLAPS_POINTER ->
                text(
                        "%,d bytes at offset %,d of %s would cover their own pointer or guard at %,d",
                        length, offset, region, limit);
            case WRONG_KIND ->
                "region " + region
                        + (limit == NOT_A_RING ? " is not a ring" : " is a ring, which only a push can write");
            case TOO_LARGE ->
                generation != 0
                        ? text("%,d bytes are more than the %,d of a record in ring %s", length, limit, region)
                        : text(
                                "%,d %s are more than the limit of %,d",
                                length, limit == Limits.SCATTER_ENTRIES ? "entries" : "bytes", limit);
            case FENCE_BROKEN -> "it is fenced, and request " + offset + " before it was refused";
            case CONDITION_FAILED ->
                text("the word at offset %,d of %s is %d, and not %d", offset, region, length, limit);
            case MALFORMED ->
                length != LOST
                        ? "the worker cannot read it; it may come from a newer client"
                        : "requests " + offset + " to " + limit + " were lost to damage in the queue";
        };
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String text(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
