package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Purpose;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A connection's first session, which learns what the connection is for, and sets up its link if it needs one. */
final class Opening implements Session {
    /** How long an admitted client may take to state its purpose and set up its link. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final GatewayContext gateway;
    private final Inbox inbox;
    private final Deadline deadline = Deadline.after(PATIENCE);
    private @Nullable Purpose purpose;

    Opening(GatewayContext gateway, Wire wire) {
        this.gateway = gateway;
        inbox = new Inbox(wire);
    }

    @Override
    public @Nullable Idle serve(AdmittedClient client) throws IOException {
        if (purpose == null) {
            Message first = inbox.poll(Long.BYTES);
            if (first == null) {
                return inbox.await(deadline);
            }
            purpose = Purpose.read(first);
        }
        if (purpose == Purpose.CALLS) {
            CallSession calls = new CallSession(gateway.directory(), gateway.exposedRegions(), gateway.lease());
            return client.become(new CallIntake(inbox, calls, gateway.answers()), gateway.clients().patient);
        } else if (purpose == Purpose.READS) {
            return client.become(new ReadSession(gateway.readers(), client.wire), gateway.clients().patient);
        }
        Message request = inbox.poll(LinkSetup.REQUEST_BYTES);
        if (request == null) {
            return inbox.await(deadline);
        } else if (!LinkSetup.usesFabric(request, gateway.settings())) {
            return client.become(
                    link(client.wire, false),
                    purpose == Purpose.BATCHES ? gateway.clients().brief : gateway.clients().patient);
        } else if (gateway.fabricLinks().tryAcquire()) {
            return client.become(new OverFabric(), gateway.clients().patient);
        }
        String why = "it has " + GatewayContext.MAX_FABRIC_LINKS + " links over libfabric, which is the limit";
        LinkSetup.refuse(client.wire, new IOException(why), deadline);
        return null;
    }

    private Session link(Wire wire, boolean usesFabric) throws IOException {
        Role role = purpose == Purpose.BATCHES ? Role.RECEIVES_BULK : Role.SENDS_BULK;
        Link link = LinkSetup.accept(wire, usesFabric, gateway.settings(), role, gateway.largeBatches(), deadline);
        return purpose == Purpose.BATCHES
                ? new BatchSession(link, gateway)
                : new ExposeSession(link, gateway.directory(), gateway.exposedRegions(), deadline);
    }

    @Override
    public void close() {}

    /** Nothing moves over libfabric unless a thread polls, so such a link keeps its thread from start to end. */
    private final class OverFabric implements Session {
        @Override
        public @Nullable Idle serve(AdmittedClient client) throws IOException {
            gateway.notices().fabricChosen(client.wire);
            try (Session session = link(client.wire, true)) {
                return session.serve(client);
            }
        }

        @Override
        public void close() {
            gateway.fabricLinks().release();
        }
    }
}
