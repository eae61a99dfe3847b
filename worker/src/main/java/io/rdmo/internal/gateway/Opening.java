package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Deadline;
import io.rdmo.internal.link.Idle;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LinkSetup;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.link.Role;
import io.rdmo.internal.link.Wire;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.Call;
import io.rdmo.internal.protocol.Purpose;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A connection's first session, which learns what the connection is for, and sets up its link if it needs one. */
final class Opening implements Session {
    /** How long an admitted client may take to state its purpose and set up its link. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final GatewayContext gateway;
    private final Wire wire;
    private final Deadline deadline = Deadline.after(PATIENCE);
    private @Nullable Purpose purpose;

    Opening(GatewayContext gateway, Wire wire) {
        this.gateway = gateway;
        this.wire = wire;
    }

    @Override
    public @Nullable Idle serve(AdmittedClient client) throws IOException {
        if (purpose == null) {
            Message first = wire.poll(Long.BYTES);
            if (first == null) {
                return wire.park(SelectionKey.OP_READ, deadline);
            }
            purpose = Purpose.read(first);
        }
        if (purpose == Purpose.CALLS) {
            return client.become(new CallIntake(gateway, wire), gateway.clients().patient);
        }
        Message request = wire.poll(purpose == Purpose.READS ? Call.MAX_QUESTION_BYTES : LinkSetup.REQUEST_BYTES);
        if (request == null) {
            return wire.park(SelectionKey.OP_READ, deadline);
        } else if (purpose == Purpose.READS) {
            return read(client, request);
        } else if (!LinkSetup.usesFabric(request, gateway.settings())) {
            return client.become(
                    link(false), purpose == Purpose.BATCHES ? gateway.clients().brief : gateway.clients().patient);
        } else if (gateway.fabricLinks().tryAcquire()) {
            return client.become(new OverFabric(), gateway.clients().patient);
        }
        String why = "it has " + GatewayContext.MAX_FABRIC_LINKS + " links over libfabric, which is the limit";
        LinkSetup.refuse(wire, new IOException(why));
        return null;
    }

    /** A connection takes a place and a thread only once its first request has come. */
    private @Nullable Idle read(AdmittedClient client, Message request) throws IOException {
        ReadPlaces places = gateway.readPlaces();
        if (places.take(wire)) {
            return client.become(new ReadSession(gateway.readers(), places, wire, request), gateway.clients().patient);
        }
        String why = "it has " + ReadPlaces.MAX + " connections for reads open, which is the limit";
        wire.sendAtOnce(Answer.notYet(new IOException(why)));
        return null;
    }

    private Session link(boolean usesFabric) throws IOException {
        Role role = purpose == Purpose.BATCHES ? Role.RECEIVES_BULK : Role.SENDS_BULK;
        Link link = LinkSetup.accept(wire, usesFabric, gateway.settings(), role, gateway.landings(), deadline);
        return purpose == Purpose.BATCHES
                ? new BatchSession(link, gateway)
                : new ExposeSession(link, gateway.directory(), gateway.exposedRegions(), deadline);
    }

    /** Nothing moves over libfabric unless a thread polls, so such a link keeps its thread from start to end. */
    private final class OverFabric implements Session {
        @Override
        public @Nullable Idle serve(AdmittedClient client) throws IOException {
            gateway.notices().fabricChosen(wire);
            try (Session session = link(true)) {
                return session.serve(client);
            }
        }

        @Override
        public void close() {
            gateway.fabricLinks().release();
        }
    }
}
