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
 * Keeps strangers out of an adapter that has a single peer. libfabric lets anyone connect, and cannot be told to stop
 * listening, so on tcp the guard finds the provider's sockets among the process's descriptors. Use the guard on the
 * adapter's thread: the provider accepts and closes connections only while it is polled.
 *
 * <p>libfabric's API offers no replacement for this class. These were measured on 1.17, over tcp on loopback:
 *
 * <ul>
 *   <li>rxm's limits keep no one out. With {@code FI_UNIVERSE_SIZE=1} and an address vector for one peer, it accepted
 *       20 peers that were never inserted, and delivered their messages. {@code FI_BACKLOG}, {@code FI_GETWAIT} and
 *       {@code fi_shutdown} on its endpoint are not implemented.
 *   <li>1,000 connections that sent nothing cost 1,000 descriptors, and still did after 15 s. Closing the endpoint and
 *       its fabric freed none, nor did the strangers' hanging up then. So a short-lived endpoint leaks them for good.
 *   <li>{@code FI_EP_MSG} is no better. Its passive endpoint accepts at once, and raises {@code FI_CONNREQ} only after
 *       a greeting, so {@code fi_reject} freed those that greeted and could reach none of 1,000 silent ones.
 *   <li>Closing the passive endpoint, and then its fabric, left those 1,000 descriptors open too. Greetings that came
 *       after the passive endpoint was closed still raised 1,000 requests, with no endpoint left to reject them.
 * </ul>
 *
 * <p><b>On verbs and efa the guard does nothing</b>, because their listeners are not sockets. Anyone on the RDMA
 * network can still connect and send while the adapter is open: see {@link Adapter}, under Strangers. Only the
 * network's own partitions, VLANs or security groups keep strangers out.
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

    /** Whether the adapter still listens on tcp. Afterwards the port, and sockets at its address, may be another's. */
    private boolean isOpen;

    /** Takes ownership of the adapter. */
    public ConnectionGuard(Adapter adapter) {
        this.adapter = adapter;
        address = adapter.address();
        isOpen = adapter.provider().name().startsWith("tcp");
    }

    /** Throws if the adapter has more than {@code expected} incoming connections open. */
    public void watch(int expected) throws IOException {
        if (isOpen) {
            find(expected);
        }
    }

    /** Checks as {@link #watch} does, then refuses new connections. Open ones continue, and the adapter can dial. */
    public void shut(int expected) throws IOException {
        if (isOpen) {
            List<Integer> listeners = find(expected).listeners;
            if (listeners.size() != 1) {
                throw new IOException("cannot close the data port: it has " + listeners.size() + " listening sockets");
            }
            silence(listeners.getFirst());
        }
    }

    /** Closes the adapter, and the connections that never finished the provider's greeting, which libfabric leaks. */
    @Override
    public void close() {
        Map<Integer, String> inside = new HashMap<>();
        if (isOpen) {
            isOpen = false;
            scan().connections.forEach(descriptor -> inside.put(descriptor, identity(descriptor)));
        }
        adapter.close();
        inside.forEach((descriptor, identity) -> {
            // If the provider did close this descriptor, another thread may have reused its number.
            if (!identity.isEmpty() && identity.equals(identity(descriptor))) {
                Native.call(Native.libc("close"), descriptor);
            }
        });
    }

    /** Returns the descriptor's target, such as {@code socket:[4711]}, or "" if the descriptor is closed. */
    private static String identity(int descriptor) {
        try {
            return Files.readSymbolicLink(Path.of(DESCRIPTORS, Integer.toString(descriptor)))
                    .toString();
        } catch (IOException closed) {
            return "";
        }
    }

    /** Lists the open descriptors. Listing needs a free descriptor, so without one, returns every possible number. */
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

    /** Whether the socket is bound to the adapter's address, which the provider also got from {@code getsockname}. */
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
     * Replaces the listener with a descriptor that is never ready, because the provider keeps polling that number and
     * finally closes it. A socket filter would not clear the backlog, and on some kernels needs a privilege.
     */
    private void silence(int listener) throws IOException {
        int mute = (int) Native.call(Native.libc("eventfd"), 0, CLOEXEC);
        if (mute < 0) {
            throw new IOException("cannot create an eventfd: check the limit on open files, ulimit -n");
        }
        isOpen = false;
        // shutdown resets pending connections, even if a child process that is starting has a copy of the socket.
        boolean isShut = (int) Native.call(Native.libc("shutdown"), listener, SHUT_RDWR) == 0
                && (int) Native.call(Native.libc("dup3"), mute, listener, CLOEXEC) >= 0;
        Native.call(Native.libc("close"), mute);
        if (!isShut) {
            throw new IOException("cannot close the data port");
        }
    }
}
