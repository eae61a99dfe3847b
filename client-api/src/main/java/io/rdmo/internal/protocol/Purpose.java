package io.rdmo.internal.protocol;

import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Dialer;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Wire;
import java.io.IOException;

/** What a control connection is for: the one number in its first message. */
public enum Purpose {
    /** One {@link Call} after another. */
    CALLS,
    /** A link for {@link BatchFrames}. */
    BATCHES,
    /** A link over which the client sends an {@link ExposeFrame}. */
    MEMORY,
    /** One {@link ReadRequest} after another. */
    READS;

    @SuppressWarnings("EnumOrdinal") // A golden test pins the order.
    public Wire dial(Address worker, LinkSettings settings, Deadline deadline) throws IOException {
        Wire wire = Dialer.dial(worker, settings.credentials(), WriteAccess::lock, deadline);
        try {
            wire.send(new Message().put(ordinal()), deadline);
            return wire;
        } catch (IOException e) {
            wire.close();
            throw e;
        }
    }

    public static Purpose read(Message first) throws IOException {
        return values()[first.number(0, values().length - 1)];
    }
}
