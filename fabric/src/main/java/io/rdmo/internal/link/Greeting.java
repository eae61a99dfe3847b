package io.rdmo.internal.link;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * What each side sends first, in the clear. Every version has the first three fields and the size, so that any two
 * versions can name each other. The two sides speak the newest version that both know.
 *
 * <pre>
 *  0  "RDMOLINK"
 *  8  u16 oldest version
 * 10  u16 newest version
 * 12  u32 flags: 1, it has a token; from a worker, 2, TLS follows, and 4, the client must show a certificate
 * 16  16 random bytes
 * </pre>
 */
final class Greeting {
    static final int BYTES = 32;
    static final int HAS_TOKEN = 1;
    static final int TLS_FOLLOWS = 2;
    static final int NEEDS_CERTIFICATE = 4;

    private static final int OLDEST_VERSION = 3;
    private static final int NEWEST_VERSION = 3;
    private static final byte[] MAGIC = "RDMOLINK".getBytes(US_ASCII);
    private static final int OLDEST = 8;
    private static final int NEWEST = 10;
    private static final int FLAGS = 12;

    private final ByteBuffer fields;

    Greeting(byte[] bytes) {
        fields = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static Greeting fresh(int flags) {
        Greeting greeting = new Greeting(Token.randomBytes(BYTES));
        greeting.fields
                .put(MAGIC)
                .putShort((short) OLDEST_VERSION)
                .putShort((short) NEWEST_VERSION)
                .putInt(flags);
        return greeting;
    }

    byte[] bytes() {
        return fields.array();
    }

    boolean has(int flag) {
        return (fields.getInt(FLAGS) & flag) != 0;
    }

    boolean isRdmos() {
        return Arrays.equals(bytes(), 0, MAGIC.length, MAGIC, 0, MAGIC.length);
    }

    /** Throws unless the peer that sent this greeting has a version in common with this side. */
    void check() throws Denied {
        if (!isRdmos()) {
            throw new Denied("it does not speak rdmo's protocol");
        }
        int oldest = fields.getChar(OLDEST);
        int newest = fields.getChar(NEWEST);
        if (Math.min(newest, NEWEST_VERSION) < Math.max(oldest, OLDEST_VERSION)) {
            throw new Denied("it speaks " + versions(oldest, newest) + " of the protocol, and this rdmo "
                    + versions(OLDEST_VERSION, NEWEST_VERSION) + ": upgrade rdmo on "
                    + (newest < OLDEST_VERSION ? "that side" : "this side"));
        }
    }

    private static String versions(int oldest, int newest) {
        return oldest == newest ? "version " + oldest : "versions " + oldest + " to " + newest;
    }
}
