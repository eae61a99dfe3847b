package io.rdmo.internal.gateway;

import static io.rdmo.internal.link.Grant.Right.ADMIN;
import static io.rdmo.internal.link.Grant.Right.READ;
import static io.rdmo.internal.link.Grant.Right.WRITE;

import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Grant;
import io.rdmo.internal.protocol.Call;

/** The right that each {@link Call} needs. The switch has no default, so a new call cannot go unchecked. */
final class CallRights {
    private record Need(Grant.Right right, String action) {}

    private CallRights() {}

    static void require(Grant grant, Call call, String target) throws Denied {
        // These calls tell nothing of a target that is not granted.
        if (call != Call.TARGETS && call != Call.GRANT) {
            Need need = need(call);
            grant.require(need.right, target, need.action);
        }
    }

    private static Need need(Call call) {
        return switch (call) {
            case TARGETS, GRANT, TARGET, FIND, LIST, REGION_NAME, ENDPOINT_NAME, OBSTACLE, ENDPOINTS, STATUS, READERS ->
                new Need(READ, "look");
            case READ -> new Need(READ, "read a region");
            case CREATE -> new Need(WRITE, "create a region");
            case GROW -> new Need(WRITE, "grow a region");
            case CREATE_READER -> new Need(WRITE, "create a reader");
            case DROP_REGION -> new Need(ADMIN, "drop a region");
            case DROP_ENDPOINT -> new Need(ADMIN, "drop an endpoint");
            case DROP_READER -> new Need(ADMIN, "drop a reader");
            case DROP_TARGET -> new Need(ADMIN, "drop everything");
            case PAUSE -> new Need(ADMIN, "pause requests");
            case RESUME, RESUME_AS_OPERATOR -> new Need(ADMIN, "resume requests");
        };
    }
}
