package io.rdmo.internal.fabric;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * Where an {@link Adapter} opens, and how much it may hold. The kernel chooses the port.
 *
 * @param provider a {@link Provider#name}
 * @param device a {@link Provider#device}, or null for any
 * @param address the only IP address to listen on, which peers must be able to reach. efa listens on none.
 * @param bufferBytes the longest message, which should be the same on both sides. Above 64 KiB on verbs, a send to a
 *     peer that dies may keep its buffer until the adapter is closed.
 * @param receiveBuffers how many buffers wait for messages
 * @param transmitBuffers how many buffers can be claimed or in flight
 * @param operations how many sends, writes and reads can be in flight, if the provider's queue is long enough
 */
public record AdapterOptions(
        String provider,
        @Nullable String device,
        InetAddress address,
        int bufferBytes,
        int receiveBuffers,
        int transmitBuffers,
        int operations) {
    /** The longest message that rxm is set to send without a rendezvous. */
    static final int MESSAGE_BYTES = 64 << 10;

    public AdapterOptions {
        if (address.isAnyLocalAddress()) {
            throw new IllegalArgumentException("peers cannot reach the wildcard " + address.getHostAddress()
                    + ": give the address of one interface");
        }
        require("bufferBytes", bufferBytes, 1 << 30);
        require("receiveBuffers", receiveBuffers, 1 << 16);
        require("transmitBuffers", transmitBuffers, 1 << 16);
        require("operations", operations, 1 << 16);
    }

    private static void require(String name, int value, int most) {
        if (value < 1 || value > most) {
            throw new IllegalArgumentException(name + " is " + value + ", but must be from 1 to " + most);
        }
    }

    /** The defaults: the form of tcp that every version has, and two pools of 4 MiB together. */
    public static AdapterOptions at(InetAddress address) {
        return new AdapterOptions("tcp;ofi_rxm", null, address, MESSAGE_BYTES, 32, 32, 1024);
    }

    public AdapterOptions withProvider(String provider, @Nullable String device) {
        return new AdapterOptions(provider, device, address, bufferBytes, receiveBuffers, transmitBuffers, operations);
    }

    public AdapterOptions withBuffers(int bufferBytes, int receiveBuffers, int transmitBuffers) {
        return new AdapterOptions(provider, device, address, bufferBytes, receiveBuffers, transmitBuffers, operations);
    }
}
