package io.rdmo.internal.fabric;

/**
 * The ranges of a peer's memory that one write fills, in order, from consecutive local bytes. The ranges must not
 * overlap. Get a list from {@link Adapter#newPieces}; it can be cleared and reused as soon as the write has started.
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

    /** Adds a range, given by the peer's {@link Registration#remoteAddress} plus an offset, and by the peer's key. */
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
