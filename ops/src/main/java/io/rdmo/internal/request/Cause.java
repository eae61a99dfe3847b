package io.rdmo.internal.request;

/** Why a request was refused: the stored twin of the public status. Its code is its place here, from 1. */
public enum Cause {
    UNKNOWN_REGION,
    STALE_REGION,
    OUT_OF_BOUNDS,
    MISALIGNED,
    REGION_FULL,
    OVERLAPS_POINTER,
    WRONG_KIND,
    TOO_LARGE,
    FENCE_BROKEN,
    MALFORMED;

    private static final Cause[] ALL = values();

    @SuppressWarnings("EnumOrdinal") // A golden test pins the order.
    public int code() {
        return ordinal() + 1;
    }

    public static Cause of(int code) {
        if (code < 1 || code > ALL.length) {
            throw new IllegalArgumentException("no status has the code " + code);
        }
        return ALL[code - 1];
    }
}
