package io.rdmo.internal.protocol;

import java.io.IOException;

/**
 * The disk under an exposed file failed to store its writes, which ends the link. Linux reports the error only once, so
 * the next force would succeed with the bytes still lost: the worker must hold the target.
 */
public final class ForceFailed extends IOException {
    public ForceFailed(String why) {
        super("the exposed file cannot be forced to its disk: " + why);
    }
}
