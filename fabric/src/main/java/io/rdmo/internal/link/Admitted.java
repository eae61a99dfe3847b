package io.rdmo.internal.link;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Holds the open connections to the policy as it changes. Only the admission thread uses it. */
final class Admitted {
    /** How long a connection whose input has been ended may still send the answer to a call that was under way. */
    private static final Duration LAST_ANSWER = Duration.ofSeconds(5);

    private record Revoked(Connection connection, Deadline end) {}

    private final List<Connection> open = new ArrayList<>();
    private final List<Revoked> revoked = new ArrayList<>();

    void add(Connection connection) {
        open.add(connection);
    }

    /** Ends each connection whose token is gone, or whose grant has lost something that its sessions may be using. */
    void review(AdmissionPolicy policy) {
        open.removeIf(connection -> !connection.channel().isOpen() || !keeps(connection, policy));
        while (!revoked.isEmpty() && revoked.getFirst().end.hasPassed()) {
            revoked.removeFirst().connection.endOutput();
        }
    }

    private boolean keeps(Connection connection, AdmissionPolicy policy) {
        Grant now = policy.grants().get(connection.token());
        if (now != null && now.includes(connection.grant())) {
            connection.regrant(now);
            return true;
        }
        connection.revoke();
        revoked.add(new Revoked(connection, Deadline.after(LAST_ANSWER)));
        return false;
    }
}
