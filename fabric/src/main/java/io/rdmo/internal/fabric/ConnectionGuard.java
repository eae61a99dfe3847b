package io.rdmo.internal.fabric;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The way into an adapter, for one that has a single peer and wants no other. libfabric lets anyone connect, and has no
 * call that stops it listening, so on tcp this finds the provider's sockets among the process's descriptors. Use it on
 * the adapter's thread: the provider accepts and closes connections only while it is polled.
 *
 * <p><b>On verbs and efa it does nothing</b>, as their listeners are no sockets. Whoever is on that RDMA network can
 * still connect and send for as long as the adapter is open: see {@link Adapter}, under Strangers. Only the network's
 * own partitions, VLANs or security groups keep them out.
 */
public final class ConnectionGuard implements AutoCloseable {
    private static final String DESCRIPTORS = "/proc/self/fd";
    private static final int SOL_SOCKET = 1;
    private static final int SO_TYPE = 3;
    private static final int SO_ACCEPTCONN = 30;
    private static final int SOCK_STREAM = 1;
    private static final int SHUT_RDWR = 2;
    private static final int CLOEXEC = 0x80000;
    private static final MemorySegment GETSOCKNAME = Native.libc("getsockname");
    private static final MemorySegment GETSOCKOPT = Native.libc("getsockopt");

    private record Sockets(List<Integer> listeners, List<Integer> connections) {}

    private final Adapter adapter;
    private final byte[] address;

    /** Once it is not, the port may be another's, and so may the sockets at that address. */
    private boolean isOpen;

    /** Takes the adapter over. It must not be reset. */
    public ConnectionGuard(Adapter adapter) {
        this.adapter = adapter;
        address = adapter.address();
        isOpen = adapter.provider().name().startsWith("tcp");
    }

    /** Throws if others have made more than that many connections to the adapter, and still have them. */
    public void watch(int expected) throws IOException {
        if (isOpen) {
            find(expected);
        }
    }

    /** Likewise, and then refuses every new connection. Those that are made go on, and the adapter can still dial. */
    public void shut(int expected) throws IOException {
        if (isOpen) {
            List<Integer> listeners = find(expected).listeners;
            if (listeners.size() != 1) {
                throw new IOException("cannot close the data port: it has " + listeners.size() + " listening sockets");
            }
            silence(listeners.getFirst());
        }
    }

    /** Closes the adapter, and the connections that never finished the provider's greeting, which it would leak. */
    @Override
    public void close() {
        Map<Integer, String> inside = new HashMap<>();
        if (isOpen) {
            isOpen = false;
            scan().connections.forEach(descriptor -> inside.put(descriptor, identity(descriptor)));
        }
        adapter.close();
        inside.forEach((descriptor, identity) -> {
            // Another thread may have been given the number of one that the provider did close.
            if (!identity.isEmpty() && identity.equals(identity(descriptor))) {
                Native.call(Native.libc("close"), descriptor);
            }
        });
    }

    /** Such as {@code socket:[4711]}, or nothing if the descriptor is closed. */
    private static String identity(int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of(DESCRIPTORS, Integer.toString(descriptor)))
                    .toString();
        } catch (IOException closed) {
            return "";
        }
    }

    /** Listing them takes one more, so a process that has none left tries every number. */
    private static IntStream descriptors() {
        String[] names = new File(DESCRIPTORS).list();
        return names != null
                ? Arrays.stream(names).mapToInt(Integer::parseInt)
                : IntStream.range(0, (int) Native.call(Native.libc("getdtablesize")));
    }

    private Sockets find(int expected) throws IOException {
        Sockets sockets = scan();
        if (sockets.connections.size() > expected) {
            throw new IOException("a stranger has connected to the data port");
        }
        return sockets;
    }

    private Sockets scan() {
        Sockets sockets = new Sockets(new ArrayList<>(), new ArrayList<>());
        try (Arena arena = Arena.ofConfined()) {
            long value = Native.struct(arena);
            long length = Native.struct(arena);
            descriptors().forEach(descriptor -> {
                if (isAt(descriptor, value, length) && option(descriptor, SO_TYPE, value, length) == SOCK_STREAM) {
                    boolean listens = option(descriptor, SO_ACCEPTCONN, value, length) == 1;
                    (listens ? sockets.listeners : sockets.connections).add(descriptor);
                }
            });
        }
        return sockets;
    }

    /** The provider's address is what {@code getsockname} told it. */
    private boolean isAt(int descriptor, long value, long length) {
        Native.putInt(length, Abi.STRUCT_BYTES);
        return (int) Native.call(GETSOCKNAME, descriptor, value, length) == 0
                && Native.getInt(length) == address.length
                && Arrays.equals(Native.bytes(value, address.length), address);
    }

    private static int option(int descriptor, int option, long value, long length) {
        Native.putInt(length, Integer.BYTES);
        return (int) Native.call(GETSOCKOPT, descriptor, SOL_SOCKET, option, value, length) == 0
                ? Native.getInt(value)
                : -1;
    }

    /**
     * The provider goes on polling that number, and closes it in the end, so it gets a descriptor that is never ready. A
     * socket filter would leave the backlog as it is, and on some kernels needs a privilege.
     */
    private void silence(int listener) throws IOException {
        int mute = (int) Native.call(Native.libc("eventfd"), 0, CLOEXEC);
        if (mute < 0) {
            throw new IOException("cannot create an eventfd: check the limit on open files, ulimit -n");
        }
        isOpen = false;
        // This resets whoever waits to be accepted, even if a child that is being started has a copy of the socket.
        boolean isShut = (int) Native.call(Native.libc("shutdown"), listener, SHUT_RDWR) == 0
                && (int) Native.call(Native.libc("dup3"), mute, listener, CLOEXEC) >= 0;
        Native.call(Native.libc("close"), mute);
        if (!isShut) {
            throw new IOException("cannot close the data port");
        }
    }
}
