package io.rdmo.internal.worker;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link TargetConductor} tells its {@link TargetEngine}. The engine obeys between two groups. */
sealed interface EngineCommand {
    /**
     * Go on with the target as the conductor has just found it. Every file in the update is open already.
     *
     * @param changes how many announced changes the update covers
     * @param regions null if the regions are as in the last update
     * @param joined the endpoints that the engine was not serving
     * @param endpoints every endpoint that the engine serves, including those that have just joined
     */
    record Update(
            long changes,
            boolean paused,
            MappedRegions.@Nullable Change regions,
            List<ServedEndpoint> joined,
            List<EndpointState> endpoints)
            implements EngineCommand {}

    /**
     * Let go of the target's files for good.
     *
     * @param cause the conductor's own failure, or null if the target is only leaving
     */
    record Stop(@Nullable Throwable cause) implements EngineCommand {}

    record EndpointState(ServedEndpoint endpoint, boolean paused, WriterState writer) {}

    enum WriterState {
        HAS_WRITER,
        /** The endpoint need not be served once it is drained, since its next writer will announce it. */
        NO_WRITER,
        /** The endpoint has no writer, and gives its place to other endpoints for now. */
        SET_ASIDE,
        DROPPED
    }
}
