package io.rdmo.internal.link;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;

/** Connects to a worker at whichever of its host's addresses completes the {@link Handshake}. */
public final class Dialer {
    /** The timeout of the first attempt at an address, while other addresses wait for their turn. */
    private static final Duration FIRST_TURN = Duration.ofMillis(250);

    private record Turn(InetSocketAddress address, Duration longest) {}

    private final Address worker;
    private final Token token;
    private final Tls tls;
    private final Challenge.Prover prover;
    private final Deadline deadline;

    private Dialer(Address worker, Credentials credentials, Challenge.Prover prover, Deadline deadline) {
        this.worker = worker;
        this.prover = prover;
        this.deadline = deadline;
        token = credentials.token();
        tls = credentials.tls(_ -> {});
        if (token.isSecret()) {
            // Made now, since the worker gives a stranger little time.
            tls.context();
        }
    }

    /**
     * Tries each address. An address that refuses is not tried again, and a silent address gets ever longer turns.
     *
     * @throws Denied if no address admits the client, and one of them is not a worker or has another version or token
     */
    public static Wire dial(Address worker, Credentials credentials, Challenge.Prover prover, Deadline deadline)
            throws IOException {
        return dial(worker, worker.resolve(), credentials, prover, deadline);
    }

    static Wire dial(
            Address worker,
            List<InetSocketAddress> addresses,
            Credentials credentials,
            Challenge.Prover prover,
            Deadline deadline)
            throws IOException {
        Dialer dialer = new Dialer(worker, credentials, prover, deadline);
        Duration share = Duration.ofNanos(deadline.leftNanos() / addresses.size());
        Deque<Turn> turns = new ArrayDeque<>();
        addresses.forEach(
                address -> turns.add(new Turn(address, share.compareTo(FIRST_TURN) < 0 ? share : FIRST_TURN)));
        IOException failure = null;
        do {
            Turn turn = turns.remove();
            try {
                Deadline greeting = turns.isEmpty() ? deadline : deadline.within(turn.longest);
                return dialer.dial(turn.address, greeting);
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
    private Wire dial(InetSocketAddress address, Deadline greeting) throws IOException {
        Wire wire = new Wire(new Connection(SocketChannel.open()));
        try {
            wire.connect(address, greeting);
            Greeting own = Greeting.fresh(token.isSecret() ? Greeting.HAS_TOKEN : 0);
            wire.write(ByteBuffer.wrap(own.bytes()), greeting);
            Greeting other = new Greeting(
                    wire.read(ByteBuffer.allocate(Greeting.BYTES), greeting).array());
            check(other, address);
            Handshake handshake = new Handshake(own, other);
            if (other.has(Greeting.TLS_FOLLOWS)) {
                handshake.add(secure(wire.connection()));
            }
            prove(handshake, wire);
            wire.connection().admit(token, handshake.secret(token), Grant.ALL);
            return wire;
        } catch (SSLException e) {
            wire.close();
            throw Tls.explain(e);
        } catch (IOException | RuntimeException e) {
            wire.close();
            throw e;
        }
    }

    /** Anyone on the way can write the greeting, so it can only make the client give up, and never ask for less. */
    private void check(Greeting other, InetSocketAddress address) throws Denied {
        other.check();
        if (other.has(Greeting.HAS_TOKEN) != token.isSecret()) {
            throw new Denied(
                    token.isSecret()
                            ? "it has no token, so it cannot prove itself: start it with the same token file"
                            : "it needs a token: give its token file");
        } else if (!token.isSecret() && !address.getAddress().isLoopbackAddress()) {
            throw new Denied("it is off loopback, where both sides need a token: give them the same token file");
        } else if (!other.has(Greeting.TLS_FOLLOWS) && (token.isSecret() || tls.checksPeer())) {
            throw new Denied("it offers no TLS, without which this client does not go on: start it with --token-file");
        } else if (other.has(Greeting.NEEDS_CERTIFICATE) && tls.identity().isEmpty()) {
            throw new Denied("it was started with --tls-ca, so it needs a certificate of each client: give --tls-cert"
                    + " and --tls-key");
        }
    }

    /** Returns the TLS connection's binding. */
    private byte[] secure(Connection connection) throws IOException {
        SSLEngine engine = tls.clientEngine(worker);
        connection.startTls(engine);
        while (!connection.shakeHands()) {
            connection.await(connection.hasUnsent() ? SelectionKey.OP_WRITE : SelectionKey.OP_READ, deadline);
        }
        return tls.binding(engine);
    }

    private void prove(Handshake handshake, Wire wire) throws IOException {
        if (token.isSecret()) {
            if (!exchangeProofs(handshake, wire)) {
                throw new Denied(Handshake.OTHER_TOKEN);
            }
            return;
        }
        Challenge challenge = Challenge.read(wire.receive(Challenge.MAX_BYTES, deadline));
        handshake.add(challenge.toArray());
        Connection ends = wire.connection();
        try (Closeable _ = challenge.meet(prover, handshake.lockNumber(), ends.localSocket(), ends.remoteSocket())) {
            if (!exchangeProofs(handshake, wire)) {
                throw challenge.refusal();
            }
        }
    }

    private boolean exchangeProofs(Handshake handshake, Wire wire) throws IOException {
        wire.write(ByteBuffer.wrap(handshake.proof(token)), deadline);
        ByteBuffer verdict = wire.read(ByteBuffer.allocate(Token.PROOF_BYTES), deadline);
        return handshake.isVerdict(verdict.array(), token);
    }
}
