package io.rdmo.internal.link;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** Says whose process is at the other end of a TCP connection within this host, from the kernel's tables. */
public final class SocketOwners {
    private static final List<Path> TABLES = List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"));
    private static final int LOCAL = 1;
    private static final int REMOTE = 2;
    private static final int STATE = 3;
    private static final int USER = 7;
    private static final int INODE = 9;
    private static final String ESTABLISHED = "01";
    private static final int ROOT = 0;
    private static final int UNKNOWN = -1;

    /** Inside a user namespace, every user that it does not map has this id. */
    private static final int UNMAPPED = 65_534;

    private SocketOwners() {}

    /** Whether the peer could gain nothing from this user's rights: it is this user, root or the directory's owner. */
    public static boolean isTrusted(InetSocketAddress own, InetSocketAddress peer, Path directory) throws IOException {
        int owner = (Integer) Files.getAttribute(directory, "unix:uid");
        return isTrusted(own, peer, user -> user == owner);
    }

    /** Whether the peer is this user, root, or a user who passes the test. */
    public static boolean isTrusted(InetSocketAddress own, InetSocketAddress peer, IntPredicate isWriter)
            throws IOException {
        int user = owner(peer, own);
        return user != UNKNOWN
                && (user == ROOT || user == owner(own, peer) || (user != UNMAPPED && isWriter.test(user)));
    }

    private static int owner(InetSocketAddress local, InetSocketAddress remote) throws IOException {
        List<String> locals = tableForms(local);
        List<String> remotes = tableForms(remote);
        for (Path table : TABLES.stream().filter(Files::exists).toList()) {
            try (Stream<String> lines = Files.lines(table)) {
                int user = lines.map(line -> line.strip().split(" +", -1))
                        .filter(row -> locals.contains(row[LOCAL]) && remotes.contains(row[REMOTE]))
                        // A socket that is half shut down still has its inode. One that is closed shows root as its
                        // user.
                        .filter(row -> row[STATE].equals(ESTABLISHED) || !row[INODE].equals("0"))
                        .mapToInt(row -> Integer.parseUnsignedInt(row[USER]))
                        .findFirst()
                        .orElse(UNKNOWN);
                if (user != UNKNOWN) {
                    return user;
                }
            }
        }
        return UNKNOWN;
    }

    /** An IPv4 address has a second form in the tables: the mapped address that an IPv6 socket sees. */
    private static List<String> tableForms(InetSocketAddress socket) {
        byte[] address = socket.getAddress().getAddress();
        List<String> tableForms = new ArrayList<>(List.of(format(address, socket.getPort())));
        if (address.length == Integer.BYTES) {
            byte[] mapped =
                    ByteBuffer.allocate(16).putInt(8, 0xffff).put(12, address).array();
            tableForms.add(format(mapped, socket.getPort()));
        }
        return tableForms;
    }

    /** The kernel prints an address as 32-bit words in the processor's byte order. */
    private static String format(byte[] address, int port) {
        HexFormat hex = HexFormat.of().withUpperCase();
        StringBuilder text = new StringBuilder();
        for (ByteBuffer words = ByteBuffer.wrap(address).order(ByteOrder.nativeOrder()); words.hasRemaining(); ) {
            text.append(hex.toHexDigits(words.getInt()));
        }
        return text + ":" + hex.toHexDigits((short) port);
    }
}
