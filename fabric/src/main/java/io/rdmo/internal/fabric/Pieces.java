package io.rdmo.internal.fabric;

/**
 * The places in a peer's memory that one write fills, in order, from consecutive local bytes. They must not overlap.
 * It can be cleared and used again as soon as the write has started. From {@link Adapter#newPieces}.
 */
public final class Pieces {
    private final long[] addresses;
    private final long[] keys;
    private final long[] lengths;
    private int count;
    private long bytes;

    Pieces(int capacity) {
        addresses = new long[capacity];
        keys = new long[capacity];
        lengths = new long[capacity];
    }

    /** Adds a place, given by the peer's {@link Registration#remoteAddress} plus an offset, and its key. */
    public Pieces add(long remoteAddress, long key, long length) {
        if (isFull()) {
            throw new IllegalStateException("this provider takes " + count + " pieces in one write");
        }
        if (length <= 0) {
            throw new IllegalArgumentException("a piece of " + length + " bytes");
        }
        bytes = Math.addExact(bytes, length);
        addresses[count] = remoteAddress;
        keys[count] = key;
        lengths[count++] = length;
        return this;
    }

    public Pieces clear() {
        count = 0;
        bytes = 0;
        return this;
    }

    public boolean isFull() {
        return count == addresses.length;
    }

    public int count() {
        return count;
    }

    /** The sum of the lengths. */
    public long bytes() {
        return bytes;
    }

    long address(int piece) {
        return addresses[piece];
    }

    long key(int piece) {
        return keys[piece];
    }

    long length(int piece) {
        return lengths[piece];
    }
}
