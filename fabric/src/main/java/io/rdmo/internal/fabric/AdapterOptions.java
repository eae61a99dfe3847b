package io.rdmo.internal.fabric;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * Where an {@link Adapter} opens, and how much it may hold.
 *
 * @param provider a {@link Provider#name}, or {@code verbs} or {@code tcp} for whichever form of that provider exists.
 *     Null picks the best provider that has the address: verbs, efa, then tcp; for a loopback address, tcp.
 * @param device a {@link Provider#device}, or null for any
 * @param address the only IP address to listen on, which peers must be able to reach. Null picks the provider's first
 *     address, which is seldom loopback. efa has no IP address and listens on none.
 * @param port the data port, or 0 for any free one
 * @param bufferBytes the longest message, which should be the same on both sides. Above 64 KiB on verbs, a send to a
 *     peer that dies may keep its buffer until the adapter is closed.
 * @param receiveBuffers how many buffers wait for messages
 * @param transmitBuffers how many buffers can be claimed or in flight
 * @param operations how many sends, writes and reads can be in flight, if the provider's queue is long enough
 * @param keptSpans how many {@link CachedSpan}s stay registered
 * @param keptBytes how many bytes the registered spans may cover together
 */
public record AdapterOptions(
        @Nullable String provider,
        @Nullable String device,
        @Nullable InetAddress address,
        int port,
        int bufferBytes,
        int receiveBuffers,
        int transmitBuffers,
        int operations,
        int keptSpans,
        long keptBytes) {

    /** The longest message that rxm is set to send without a rendezvous. */
    static final int MESSAGE_BYTES = 64 << 10;

    public AdapterOptions {
        if (address != null && address.isAnyLocalAddress()) {
            throw new IllegalArgumentException("peers cannot reach the wildcard " + address.getHostAddress()
                    + ": give the address of one interface");
        }
        require("port", port, 0, 65_535);
        require("bufferBytes", bufferBytes, 1, 1 << 30);
        require("receiveBuffers", receiveBuffers, 1, 1 << 16);
        require("transmitBuffers", transmitBuffers, 1, 1 << 16);
        require("operations", operations, 1, 1 << 16);
        require("keptSpans", keptSpans, 0, 1 << 16);
        require("keptBytes", keptBytes, 0, Long.MAX_VALUE);
    }

    private static void require(String name, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(name + " is " + value + ", but must be from " + least + " to " + most);
        }
    }

    /** The defaults, whose two pools take 4 MiB of locked memory together. */
    public static AdapterOptions at(@Nullable InetAddress address) {
        return new AdapterOptions(null, null, address, 0, MESSAGE_BYTES, 32, 32, 1024, 64, 1L << 30);
    }

    public AdapterOptions withProvider(@Nullable String provider, @Nullable String device) {
        return new AdapterOptions(
                provider,
                device,
                address,
                port,
                bufferBytes,
                receiveBuffers,
                transmitBuffers,
                operations,
                keptSpans,
                keptBytes);
    }

    public AdapterOptions withBuffers(int bufferBytes, int receiveBuffers, int transmitBuffers) {
        return new AdapterOptions(
                provider,
                device,
                address,
                port,
                bufferBytes,
                receiveBuffers,
                transmitBuffers,
                operations,
                keptSpans,
                keptBytes);
    }
}
