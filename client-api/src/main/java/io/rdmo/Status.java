package io.rdmo;

import io.rdmo.internal.request.Cause;

/** Why a request was rejected by the client or refused by the worker. Either way it changed no byte. */
public enum Status {
    /** The target has no such region. */
    UNKNOWN_REGION,
    /** The region was dropped and made again after the request's {@link Region} was looked up. */
    STALE_REGION,
    /** A pointer, slice or entry lies partly outside its region. */
    OUT_OF_BOUNDS,
    /** A pointer's offset is not a multiple of 8. */
    MISALIGNED,
    /** The append does not fit what is left of its slice. */
    REGION_FULL,
    /** The append would overwrite its own pointer. */
    OVERLAPS_POINTER,
    /** The op cannot write that kind of region. */
    WRONG_KIND,
    /** The request or its batch has more than 8 MiB of payload, or a scatter more than 65,536 entries. */
    TOO_LARGE,
    /** The request is fenced, and an earlier one was refused without the initiator knowing. */
    FENCE_BROKEN,
    /** The worker cannot read the request. */
    MALFORMED;

    static Status of(Cause cause) {
        return valueOf(cause.name());
    }
}
