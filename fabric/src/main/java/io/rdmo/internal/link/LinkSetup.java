package io.rdmo.internal.link;

import java.io.IOException;
import java.util.List;

/**
 * Chooses the carrier of a link, on an admitted connection. libfabric is loaded only if either side asks for it.
 *
 * <pre>
 * client  whether it asks for libfabric
 * worker  1, whether libfabric carries the link, the lease in nanoseconds;
 *         or 0, the reason for refusing, whether the refusal is permanent
 * </pre>
 *
 * On a socket the frames follow at once. Otherwise {@link FabricSetup} goes on.
 */
public final class LinkSetup {
    /** The length of the client's first message. */
    public static final int REQUEST_BYTES = Long.BYTES;

    static final int MAX_MESSAGE_BYTES = 16 << 10;

    /** A client gives up on a silent link well before its lease ends, so as to reconnect in time. */
    private static final int ATTEMPTS_PER_LEASE = 3;

    private LinkSetup() {}

    /** Sets up the client's side of a link. Takes ownership of the wire, and closes the wire on failure. */
    public static Link dial(Wire wire, LinkSettings settings, Role role, Deadline deadline) throws IOException {
        try {
            wire.send(new Message().put(settings.wantsFabric()), deadline);
            Message answer = receiveConsent(wire, deadline);
            boolean usesFabric = answer.flag();
            long lease = Math.max(1, answer.number());
            Link link = usesFabric ? FabricSetup.dial(wire, settings, role, deadline) : new SocketLink(wire);
            link.keepAlive(lease, lease / ATTEMPTS_PER_LEASE);
            return link;
        } catch (IOException | RuntimeException e) {
            wire.close();
            throw e;
        }
    }

    /** Returns the rest of the worker's answer, or throws its refusal. */
    static Message receiveConsent(Wire wire, Deadline deadline) throws IOException {
        Message answer = wire.receive(MAX_MESSAGE_BYTES, deadline);
        if (!answer.flag()) {
            String why = answer.text();
            throw answer.flag() ? new Denied(why) : new IOException(why);
        }
        return answer;
    }

    /** Whether libfabric carries the link of a client whose first message this is. */
    public static boolean usesFabric(Message request, LinkSettings workers) throws IOException {
        return request.flag() || workers.wantsFabric();
    }

    /** Sets up the worker's side of a link. On a socket it does not wait. The caller closes the wire on failure. */
    public static Link accept(
            Wire wire, boolean usesFabric, LinkSettings settings, Role role, MemoryBudget budget, Deadline deadline)
            throws IOException {
        long lease = settings.patience().toNanos();
        wire.sendAtOnce(new Message().put(true).put(usesFabric).put(lease));
        Link link = usesFabric ? FabricSetup.accept(wire, settings, role, budget, deadline) : new SocketLink(wire);
        link.keepAlive(lease, lease);
        return link;
    }

    /** Turns a client away. Unless the reason is {@link Denied}, the client may try again. */
    public static void refuse(Wire wire, IOException why) throws IOException {
        wire.sendAtOnce(
                new Message().put(false).put(String.valueOf(why.getMessage())).put(why instanceof Denied));
    }

    /** Returns each provider and device that these settings allow. Throws if there is none, or no libfabric. */
    public static List<String> check(LinkSettings settings) throws Denied {
        return FabricSetup.check(settings);
    }
}
