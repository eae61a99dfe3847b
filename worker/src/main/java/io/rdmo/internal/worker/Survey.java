package io.rdmo.internal.worker;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the supervisor found in a target, with every file already open, for the engine's thread to take in.
 *
 * @param changes how many announced changes it covers
 * @param regions null if they are as in the last survey
 * @param joined endpoints that were not being served
 * @param endpoints all that are, those included
 */
record Survey(
        long changes,
        boolean paused,
        MappedRegions.@Nullable Change regions,
        List<ServedEndpoint> joined,
        List<Standing> endpoints) {

    enum Life {
        HAS_WRITER,
        /** It need not be served once it is drained, since its next writer will announce it. */
        NO_WRITER,
        /** It has no writer, and gives its place to others for now. */
        SET_ASIDE,
        DROPPED
    }

    record Standing(ServedEndpoint endpoint, boolean paused, Life life) {}
}
