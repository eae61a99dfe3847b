package io.rdmo.internal.link;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** The worker's steps of one {@link Handshake}. None of them blocks, and only the admission thread takes them. */
final class Stranger {
    /** What the worker waits for. The later the stage, the more the worker has spent on the stranger. */
    enum Stage {
        GREETING,
        /** TLS's whole first message, or in the clear the proof. */
        REPLY,
        /** The rest of the TLS handshake, and the proof. */
        TLS,
        ADMITTED
    }

    final Connection connection;
    final InetAddress address;
    final String host;
    final long cameAtNanos = System.nanoTime();
    long advancedAtNanos = cameAtNanos;
    long spentNanos;

    private final Challenge.Verifier verifier;
    private final ByteBuffer expected = ByteBuffer.allocate(Math.max(Greeting.BYTES, Token.PROOF_BYTES));
    private Stage stage = Stage.GREETING;
    private @Nullable Handshake handshake;
    private @Nullable Tls tls;

    /** Set while the TLS handshake is under way. */
    private @Nullable SSLEngine engine;

    Stranger(Connection connection, Challenge.Verifier verifier) throws IOException {
        this.connection = connection;
        this.verifier = verifier;
        address = connection.remoteSocket().getAddress();
        host = HandshakeBudget.host(address);
    }

    Stage stage() {
        return stage;
    }

    /** Whether the next step may begin to compute a TLS handshake. */
    boolean isAboutToCost() {
        return stage == Stage.REPLY && tls != null;
    }

    /** Takes every step that the socket allows. Throws {@link Denied} for a failure that is worth a line in the log. */
    void advance(AdmissionPolicy policy) throws IOException {
        try {
            if (handshake == null) {
                if (hasRead()) {
                    greet(new Greeting(expected.array()), policy);
                }
            } else if (hasSecured(handshake, policy) && connection.flush() && hasRead()) {
                judge(handshake, expected.array(), policy);
            }
        } catch (SSLException e) {
            throw Tls.explain(e);
        }
        connection.trim();
    }

    private boolean hasRead() throws IOException {
        if (connection.read(expected) < 0) {
            throw new EOFException();
        }
        return !expected.hasRemaining();
    }

    private void greet(Greeting client, AdmissionPolicy policy) throws IOException {
        if (!client.isRdmos()) {
            throw new IOException("it does not speak rdmo's protocol");
        }
        tls = policy.tls();
        Greeting own = Greeting.fresh((policy.hasTokens() ? Greeting.HAS_TOKEN : 0)
                | (tls == null ? 0 : Greeting.TLS_FOLLOWS)
                | (tls != null && tls.checksPeer() ? Greeting.NEEDS_CERTIFICATE : 0));
        send(own.bytes());
        client.check();
        if (client.has(Greeting.HAS_TOKEN) != policy.hasTokens()) {
            // The client reads as much in the greeting, and tells its user.
            throw new IOException("only one side has a token");
        } else if (!policy.hasTokens() && !address.isLoopbackAddress()) {
            throw new Denied("it comes from off loopback, where this worker needs a token");
        }
        handshake = new Handshake(client, own);
        expected.clear();
        stage = Stage.REPLY;
        if (tls == null) {
            challenge(handshake);
        }
    }

    /** Returns whether TLS is set up, or is not used. */
    private boolean hasSecured(Handshake begun, AdmissionPolicy policy) throws IOException {
        if (tls == null) {
            return true;
        } else if (!connection.isEncrypted()) {
            engine = tls.workerEngine();
            connection.startTls(engine);
        } else if (engine == null) {
            return true;
        }
        boolean isDone = connection.shakeHands();
        // A few bytes cost the worker nothing, so they earn no protection from eviction.
        if (isDone || engine.getHandshakeSession() != null) {
            stage = Stage.TLS;
        }
        if (isDone) {
            begun.add(tls.binding(engine));
            engine = null;
            if (!policy.hasTokens()) {
                challenge(begun);
            }
        }
        return isDone;
    }

    private void challenge(Handshake begun) throws IOException {
        byte[] challenge = Challenge.of(verifier.directory(), connection.remoteSocket(), connection.localSocket())
                .toArray();
        begun.add(challenge);
        send(new Message().put(challenge).toArray());
    }

    private void judge(Handshake done, byte[] proof, AdmissionPolicy policy) throws IOException {
        for (Map.Entry<Token, Grant> entry : policy.grants().entrySet()) {
            Token token = entry.getKey();
            if (done.isProof(proof, token) && (token.isSecret() || verifier.isWriteLocked(done.lockNumber()))) {
                send(done.verdict(token));
                connection.admit(token, done.secret(token), entry.getValue());
                stage = Stage.ADMITTED;
                return;
            }
        }
        send(new byte[Token.PROOF_BYTES]);
        // A missing lock is not reported as a denial: a client that has just given up or died holds no lock either.
        throw policy.hasTokens() ? new Denied(Handshake.OTHER_TOKEN) : new IOException("it holds no lock");
    }

    /** The answers are short, so they fit the socket's buffer unless the stranger has left much unread. */
    private void send(byte[] bytes) throws IOException {
        if (connection.write(ByteBuffer.wrap(bytes)) < bytes.length || !connection.flush()) {
            throw new IOException("it does not read");
        }
    }
}
