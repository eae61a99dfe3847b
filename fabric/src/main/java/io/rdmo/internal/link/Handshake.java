package io.rdmo.internal.link;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.util.Arrays;

/**
 * How a control connection starts. Every step has a fixed size, so a stranger costs a fixed amount. The client proves
 * itself first, so a stranger learns nothing to guess the token from.
 *
 * <pre>
 * client  greeting   "RDMOLINK", u16 oldest version, u16 newest version, u32 whether it has a token, 16 random bytes
 * worker  greeting   likewise
 * client  proof      HMAC-SHA256, keyed by the token, of "client" and the two greetings
 * worker  verdict    the same of "worker", or zeros if the client's proof is wrong
 * </pre>
 *
 * They speak the newest version that both know.
 */
public final class Handshake {
    static final int GREETING_BYTES = 32;

    private static final int OLDEST_VERSION = 1;
    private static final int NEWEST_VERSION = 1;
    private static final byte[] MAGIC = "RDMOLINK".getBytes(US_ASCII);
    private static final int OLDEST = 8;
    private static final int NEWEST = 10;
    private static final int HAS_TOKEN = 12;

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

    /**
     * Connects to a worker, once.
     *
     * @throws Denied if it is none, or they share no version or no token
     */
    public static Wire dial(Address worker, Token token, Deadline deadline) throws IOException {
        Wire wire = new Wire(SocketChannel.open());
        try {
            wire.connect(worker.resolve(), deadline);
            new Handshake(token).asClient(wire, deadline);
            return wire;
        } catch (IOException | RuntimeException e) {
            wire.close();
            throw e;
        }
    }

    private void asClient(Wire wire, Deadline deadline) throws IOException {
        wire.write(own, deadline);
        byte[] other = wire.read(GREETING_BYTES, deadline);
        check(other);
        if ((fields(other).getInt(HAS_TOKEN) != 0) != token.isSecret()) {
            throw new Denied(
                    token.isSecret()
                            ? "it has no token, so it cannot prove itself: start it with the same token file"
                            : "it needs a token: give its token file");
        }
        transcript = join(own, other);
        wire.write(token.prove("client", transcript), deadline);
        if (!MessageDigest.isEqual(wire.read(Token.PROOF_BYTES, deadline), token.prove("worker", transcript))) {
            throw new Denied("it has another token");
        }
        wire.setSecret(secret());
    }

    byte[] greeting() {
        return own;
    }

    /** The worker's side takes the client's greeting. */
    void greetedBy(byte[] other) throws Denied {
        check(other);
        transcript = join(other, own);
    }

    boolean accepts(byte[] proof) {
        return MessageDigest.isEqual(proof, token.prove("client", transcript));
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
            throw new Denied("it speaks versions " + oldest + " to " + newest + " of the protocol, and this rdmo "
                    + OLDEST_VERSION + " to " + NEWEST_VERSION + ": upgrade the older");
        }
    }

    private static byte[] join(byte[] client, byte[] worker) {
        return ByteBuffer.allocate(2 * GREETING_BYTES).put(client).put(worker).array();
    }

    private static ByteBuffer fields(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
