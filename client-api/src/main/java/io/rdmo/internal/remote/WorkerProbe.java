package io.rdmo.internal.remote;

import io.rdmo.internal.link.Address;
import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSettings;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.Purpose;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;

/** Takes a client's steps towards a worker, once each, and changes nothing there. */
public record WorkerProbe(Address worker, LinkSettings settings) {
    /** What the worker says of a client that it has admitted. */
    public record Admission(boolean isEncrypted, String grant, String right, boolean coversTarget, int targets) {}

    /** The carrier that a link got. */
    public record DataPath(boolean usesFabric, String description) {}

    /** Connects, shakes hands, and asks what the token allows in that target. */
    public Admission admit(String target) throws IOException {
        Deadline deadline = Deadline.after(settings.patience());
        try (Wire wire = Purpose.CALLS.dial(worker, settings, deadline)) {
            wire.send(Call.TARGETS.ask("", 0), deadline);
            int targets = Answer.result(wire.receive(Wire.MAX_MESSAGE_BYTES, deadline))
                    .list(Message::text)
                    .size();
            wire.send(Call.GRANT.ask(target, 0), deadline);
            Message grant = RemoteReads.receive(wire, deadline);
            return new Admission(
                    wire.connection().isEncrypted(),
                    grant.text(),
                    grant.text().toLowerCase(Locale.ROOT),
                    grant.flag(),
                    targets);
        }
    }

    /** Sets up the link that an endpoint would use. Over libfabric, that sends a message each way. */
    public DataPath link(Duration timeout) throws IOException {
        Deadline deadline = Deadline.after(timeout);
        Wire wire = Purpose.BATCHES.dial(worker, settings, deadline);
        try (Link link = LinkSetup.dial(wire, settings, Role.SENDS_BULK, deadline)) {
            return new DataPath(!link.canPark(), link.toString());
        }
    }
}
