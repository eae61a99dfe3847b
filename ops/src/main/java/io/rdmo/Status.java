package io.rdmo;

/**
 * Why a request was rejected by the client or refused by the worker. Either way the request changed no byte. A later
 * release may add statuses, so give a switch a default.
 */
public enum Status {
    // The order gives each status its stored code, so a new one goes last.

    /** The target has no such region. */
    UNKNOWN_REGION,
    /** The region was dropped and recreated after the request's {@code Region} was looked up. */
    STALE_REGION,
    /** A word, slice or entry lies partly outside its region. */
    OUT_OF_BOUNDS,
    /** The offset of a pointer, guard or counter is not a multiple of 8. */
    MISALIGNED,
    /** The append does not fit what is left of its slice. */
    REGION_FULL,
    /** The append would overwrite its own pointer, or the scatter its own guard. */
    OVERLAPS_POINTER,
    /** The op cannot write that kind of region. */
    WRONG_KIND,
    /** A request or batch exceeds 8 MiB of payload, a scatter 65,536 entries, or a record what its ring can hold. */
    TOO_LARGE,
    /** The request is fenced, and an earlier request was refused without the initiator knowing. */
    FENCE_BROKEN,
    /** The worker cannot read the request. */
    MALFORMED,
    /** The word that the request's condition names held another value. */
    CONDITION_FAILED
}
