package io.rdmo.internal.link;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;

/**
 * How a connection starts, and what both sides derive from that. {@link Dialer} takes the client's steps, and {@link
 * Stranger} the worker's.
 *
 * <pre>
 * client  {@link Greeting}
 * worker  {@link Greeting}
 * both    TLS 1.3    if the worker has a token or a certificate; all that follows is inside TLS
 * worker  challenge  only if neither has a token: u32 length, and a {@link Challenge}
 * client  proof      HMAC-SHA256, keyed by the token, of "client" and the transcript
 * worker  verdict    the same HMAC with "worker", or zeros if the proof is wrong or the challenge's lock is not held
 * </pre>
 *
 * The transcript is both greetings, the TLS connection's {@linkplain Tls#binding binding}, and the challenge. A relay
 * that ends TLS itself has two connections with different bindings, so it can pass on neither side's proof. The client
 * proves itself first, so a stranger learns nothing from which to guess a token. A client with a token never goes on in
 * the clear, whatever a greeting says.
 */
final class Handshake {
    static final String OTHER_TOKEN = "it has another token, or a relay in between ends TLS itself";

    /** Both the first number and the count of challenge locks, which lie far above the locks that guard anything. */
    private static final long LOCKS = 1L << 61;

    private final ByteArrayOutputStream transcript = new ByteArrayOutputStream();

    Handshake(Greeting client, Greeting worker) {
        add(client.bytes());
        add(worker.bytes());
    }

    void add(byte[] part) {
        transcript.writeBytes(part);
    }

    byte[] proof(Token token) {
        return token.prove("client", transcript.toByteArray());
    }

    byte[] verdict(Token token) {
        return token.prove("worker", transcript.toByteArray());
    }

    boolean isProof(byte[] heard, Token token) {
        return MessageDigest.isEqual(heard, proof(token));
    }

    boolean isVerdict(byte[] heard, Token token) {
        return MessageDigest.isEqual(heard, verdict(token));
    }

    long lockNumber() {
        return LOCKS + (derive(Token.NONE, "lock") & (LOCKS - 1));
    }

    long secret(Token token) {
        return derive(token, "data");
    }

    private long derive(Token token, String role) {
        return ByteBuffer.wrap(token.prove(role, transcript.toByteArray()))
                .order(ByteOrder.LITTLE_ENDIAN)
                .getLong();
    }
}
