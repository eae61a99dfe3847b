package io.rdmo.internal.fabric;

/**
 * What one adapter can do: the lesser of what its options ask and what its provider grants.
 *
 * @param messageBytes the longest message, and the size of a {@link Buffer}
 * @param injectBytes the longest message that the provider copies at once, leaving its buffer free
 * @param transferBytes the most that one write or read moves
 * @param pieces the most {@link Pieces} in one write
 * @param operations the most sends, writes and reads in flight
 * @param receiveBuffers how many buffers wait for messages
 * @param secretKeys whether keys are 64 random bits. If not, the device picks them and they can be guessed.
 */
public record AdapterLimits(
        int messageBytes,
        int injectBytes,
        long transferBytes,
        int pieces,
        int operations,
        int receiveBuffers,
        boolean secretKeys) {}
