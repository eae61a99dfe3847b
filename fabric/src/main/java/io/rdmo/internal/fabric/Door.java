package io.rdmo.internal.fabric;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The way into an adapter, for one that has a single peer and wants no other. libfabric lets anyone connect, and has no
 * call that stops it listening, so on tcp this finds the provider's sockets among the process's descriptors. Use it on
 * the adapter's thread: the provider accepts and closes connections only while it is polled.
 *
 * <p><b>On verbs and efa it does nothing</b>, as their listeners are no sockets. Whoever is on that RDMA network can
 * still connect and send for as long as the adapter is open: see {@link Adapter}, under Strangers. Only the network's
 * own partitions, VLANs or security groups keep them out.
 */
public final class Door {
    private static final int SOL_SOCKET = 1;
    private static final int SO_TYPE = 3;
    private static final int SO_ACCEPTCONN = 30;
    private static final int SOCK_STREAM = 1;
    private static final int SHUT_RDWR = 2;
    private static final int CLOEXEC = 0x80000;
    private static final MemorySegment GETSOCKNAME = Native.libc("getsockname");
    private static final MemorySegment GETSOCKOPT = Native.libc("getsockopt");

    private Door() {}

    /** Throws if others have made more than that many connections to the adapter, and still have them. */
    public static void watch(Adapter adapter, int expected) throws IOException {
        if (hasSockets(adapter)) {
            find(adapter, expected);
        }
    }

    /**
     * Likewise, and then refuses every new connection until a reset. Those that are made go on, and the adapter can
     * still connect to others.
     */
    public static void shut(Adapter adapter, int expected) throws IOException {
        if (hasSockets(adapter)) {
            List<Integer> listeners = find(adapter, expected);
            if (listeners.size() != 1) {
                throw new IOException("cannot close the data port: it has " + listeners.size() + " listening sockets");
            }
            silence(listeners.getFirst());
        }
    }

    private static boolean hasSockets(Adapter adapter) {
        return adapter.provider().name().startsWith("tcp");
    }

    /** Counts the connections, and returns the listening sockets. */
    private static List<Integer> find(Adapter adapter, int expected) throws IOException {
        String[] descriptors = new File("/proc/self/fd").list();
        if (descriptors == null) {
            throw new IOException("cannot list /proc/self/fd: mount /proc, and check ulimit -n");
        }
        byte[] address = adapter.address();
        List<Integer> listeners = new ArrayList<>();
        int connections = 0;
        try (Arena arena = Arena.ofConfined()) {
            long value = Native.struct(arena);
            long length = Native.struct(arena);
            for (String name : descriptors) {
                int descriptor = Integer.parseInt(name);
                if (!isAt(descriptor, address, value, length)
                        || option(descriptor, SO_TYPE, value, length) != SOCK_STREAM) {
                    continue;
                }
                if (option(descriptor, SO_ACCEPTCONN, value, length) == 1) {
                    listeners.add(descriptor);
                } else {
                    connections++;
                }
            }
        }
        if (connections > expected) {
            throw new IOException("a stranger has connected to the data port");
        }
        return listeners;
    }

    /** The provider's address is what {@code getsockname} told it. */
    private static boolean isAt(int descriptor, byte[] address, long value, long length) {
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
    private static void silence(int listener) throws IOException {
        int mute = (int) Native.call(Native.libc("eventfd"), 0, CLOEXEC);
        if (mute < 0) {
            throw new IOException("cannot create an eventfd: check the limit on open files, ulimit -n");
        }
        // This resets whoever waits to be accepted, even if a child that is being started has a copy of the socket.
        boolean isShut = (int) Native.call(Native.libc("shutdown"), listener, SHUT_RDWR) == 0
                && (int) Native.call(Native.libc("dup3"), mute, listener, CLOEXEC) >= 0;
        Native.call(Native.libc("close"), mute);
        if (!isShut) {
            throw new IOException("cannot close the data port");
        }
    }
}
