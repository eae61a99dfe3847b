package io.rdmo.internal.link;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.util.Arrays;

/**
 * How a control connection starts. Everything that the client sends has a fixed size, so a stranger costs a fixed
 * amount. The client proves itself first, so a stranger learns nothing from which to guess the token.
 *
 * <pre>
 * client  greeting   "RDMOLINK", u16 oldest version, u16 newest version, u32 whether it has a token, 16 random bytes
 * worker  greeting   the same fields
 * worker  challenge  only if neither has a token: u32 length, and a {@link Challenge}
 * client  proof      HMAC-SHA256, keyed by the token, of "client" and all that came before
 * worker  verdict    the same HMAC with "worker", or zeros if the proof is wrong or the challenge's lock is not held
 * </pre>
 *
 * The two sides speak the newest version that both know.
 */
final class Handshake {
    static final int GREETING_BYTES = 32;

    private static final int OLDEST_VERSION = 2;
    private static final int NEWEST_VERSION = 2;
    private static final byte[] MAGIC = "RDMOLINK".getBytes(US_ASCII);
    static final String OTHER_TOKEN = "it has another token";
    private static final int OLDEST = 8;
    private static final int NEWEST = 10;
    private static final int HAS_TOKEN = 12;

    /** Both the first number and the count of challenge locks, which lie far above the locks that guard anything. */
    private static final long LOCKS = 1L << 61;

    private final Token token;
    private final byte[] own;
    private byte[] transcript = {};

    Handshake(Token token) {
        this.token = token;
        own = fields(Token.randomBytes(GREETING_BYTES))
                .put(MAGIC)
                .putShort((short) OLDEST_VERSION)
                .putShort((short) NEWEST_VERSION)
                .putInt(token.isSecret() ? 1 : 0)
                .array();
    }

    /** The client's first step. Throws {@link Denied} if the peer is not a worker with a compatible version. */
    byte[] greet(Wire wire, Deadline deadline) throws IOException {
        wire.write(own, deadline);
        byte[] other = wire.read(GREETING_BYTES, deadline);
        check(other);
        return other;
    }

    /** The client's other steps, given the worker's greeting. Throws {@link Denied} if either side is rejected. */
    void prove(byte[] other, Wire wire, Challenge.Prover prover, Deadline deadline) throws IOException {
        if (hasToken(other) != token.isSecret()) {
            throw new Denied(
                    token.isSecret()
                            ? "it has no token, so it cannot prove itself: start it with the same token file"
                            : "it needs a token: give its token file");
        }
        transcript = join(own, other);
        if (!token.isSecret()) {
            meet(Challenge.read(wire.receive(Challenge.MAX_BYTES, deadline)), wire, prover, deadline);
        } else if (!exchangeProofs(wire, deadline)) {
            throw new Denied(OTHER_TOKEN);
        }
        wire.connection().admit(secret(), Grant.ALL);
    }

    private void meet(Challenge challenge, Wire wire, Challenge.Prover prover, Deadline deadline) throws IOException {
        transcript = join(transcript, challenge.toArray());
        try (Closeable _ = challenge.meet(prover, lockNumber(), wire.localSocket(), wire.connection().remoteSocket())) {
            if (!exchangeProofs(wire, deadline)) {
                throw challenge.refusal();
            }
        }
    }

    private boolean exchangeProofs(Wire wire, Deadline deadline) throws IOException {
        wire.write(token.prove("client", transcript), deadline);
        return MessageDigest.isEqual(wire.read(Token.PROOF_BYTES, deadline), token.prove("worker", transcript));
    }

    byte[] greeting() {
        return own;
    }

    /** Takes the client's greeting, and returns what follows the worker's own greeting: a challenge or nothing. */
    byte[] greetedBy(byte[] other, Challenge challenge) throws Denied {
        check(other);
        transcript = join(other, own);
        if (token.isSecret() || hasToken(other)) {
            return new byte[0];
        }
        transcript = join(transcript, challenge.toArray());
        return new Message().put(challenge.toArray()).toArray();
    }

    boolean accepts(byte[] proof, Challenge.Verifier verifier) throws IOException {
        return MessageDigest.isEqual(proof, token.prove("client", transcript))
                && (token.isSecret() || verifier.isWriteLocked(lockNumber()));
    }

    private long lockNumber() {
        return LOCKS + (fields(token.prove("lock", transcript)).getLong() & (LOCKS - 1));
    }

    private static boolean hasToken(byte[] greeting) {
        return fields(greeting).getInt(HAS_TOKEN) != 0;
    }

    byte[] verdict(boolean accepted) {
        return accepted ? token.prove("worker", transcript) : new byte[Token.PROOF_BYTES];
    }

    long secret() {
        return fields(token.prove("data", transcript)).getLong();
    }

    static boolean isGreeting(byte[] bytes) {
        return Arrays.equals(bytes, 0, MAGIC.length, MAGIC, 0, MAGIC.length);
    }

    private static void check(byte[] other) throws Denied {
        if (!isGreeting(other)) {
            throw new Denied("it does not speak rdmo's protocol");
        }
        int oldest = fields(other).getChar(OLDEST);
        int newest = fields(other).getChar(NEWEST);
        if (Math.min(newest, NEWEST_VERSION) < Math.max(oldest, OLDEST_VERSION)) {
            throw new Denied("it speaks " + versions(oldest, newest) + " of the protocol, and this rdmo "
                    + versions(OLDEST_VERSION, NEWEST_VERSION) + ": upgrade rdmo on "
                    + (newest < OLDEST_VERSION ? "that side" : "this side"));
        }
    }

    private static String versions(int oldest, int newest) {
        return oldest == newest ? "version " + oldest : "versions " + oldest + " to " + newest;
    }

    private static byte[] join(byte[] first, byte[] second) {
        return ByteBuffer.allocate(first.length + second.length)
                .put(first)
                .put(second)
                .array();
    }

    private static ByteBuffer fields(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
