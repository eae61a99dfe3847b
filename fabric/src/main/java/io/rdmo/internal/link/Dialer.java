package io.rdmo.internal.link;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Connects to a worker at whichever of its host's addresses completes the {@link Handshake}. */
public final class Dialer {
    /** The timeout of the first attempt at an address, while other addresses wait for their turn. */
    private static final Duration FIRST_TURN = Duration.ofMillis(250);

    private record Turn(InetSocketAddress address, Duration longest) {}

    private Dialer() {}

    /**
     * Tries each address. An address that refuses is not tried again, and a silent address gets ever longer turns.
     *
     * @throws Denied if no address admits the client, and one of them is not a worker or has another version or token
     */
    public static Wire dial(Address worker, Token token, Challenge.Prover prover, Deadline deadline)
            throws IOException {
        return dial(worker.resolve(), token, prover, deadline);
    }

    static Wire dial(List<InetSocketAddress> addresses, Token token, Challenge.Prover prover, Deadline deadline)
            throws IOException {
        Duration share = Duration.ofNanos(deadline.leftNanos() / addresses.size());
        Deque<Turn> turns = new ArrayDeque<>();
        addresses.forEach(
                address -> turns.add(new Turn(address, share.compareTo(FIRST_TURN) < 0 ? share : FIRST_TURN)));
        IOException failure = null;
        do {
            Turn turn = turns.remove();
            try {
                Deadline greeting = turns.isEmpty() ? deadline : deadline.within(turn.longest);
                return dial(turn.address, token, prover, greeting, deadline);
            } catch (IOException e) {
                if (e instanceof SocketTimeoutException) {
                    turns.add(new Turn(turn.address, turn.longest.multipliedBy(2)));
                } else if (e instanceof InterruptedIOException) {
                    throw e;
                }
                failure = failure instanceof Denied ? failure : e;
            }
        } while (!turns.isEmpty() && !deadline.hasPassed());
        throw failure;
    }

    /** Only the greeting must come within the address's turn. A worker that has greeted gets all the remaining time. */
    private static Wire dial(
            InetSocketAddress address, Token token, Challenge.Prover prover, Deadline greeting, Deadline deadline)
            throws IOException {
        Wire wire = new Wire(new Connection(SocketChannel.open()));
        try {
            Handshake handshake = new Handshake(token);
            wire.connect(address, greeting);
            handshake.prove(handshake.greet(wire, greeting), wire, prover, deadline);
            return wire;
        } catch (IOException | RuntimeException e) {
            wire.close();
            throw e;
        }
    }
}
