package io.rdmo.internal.store;

/**
 * A loss through damage: an endpoint's requests from the first sequence to the last, or no request if the last sequence
 * is before the first.
 *
 * @param timeMillis when the loss was recorded, since 1970, or 0 if the loss has only just been found
 * @param volumeBefore the volume at which a reader of the queue treats the requests as lost
 * @param resume the position in the queue from which that reader continues, or 0 if the gap moves no reader
 * @param detail what was lost and why, for a person to read
 */
public record Gap(
        long timeMillis,
        long firstSequence,
        long lastSequence,
        long volumeBefore,
        long volumeAfter,
        long resume,
        String detail) {
    static final int MAX_DETAIL_CHARS = 1000;

    public Gap {
        detail =
                detail.substring(0, Math.min(detail.length(), MAX_DETAIL_CHARS)).replaceAll("\\p{Cc}", "?");
    }

    /** A gap that only reports a loss, and sends no reader anywhere. */
    public Gap(long timeMillis, long firstSequence, long lastSequence, String detail) {
        this(timeMillis, firstSequence, lastSequence, 0, 0, 0, detail);
    }

    /** A gap that is recorded now, and names no request. */
    public static Gap withoutRequests(String detail) {
        return new Gap(System.currentTimeMillis(), 1, 0, detail);
    }

    public boolean losesRequests() {
        return lastSequence >= firstSequence;
    }
}
