package io.rdmo.internal.history;

/** Some bytes of a region. */
public record Range(long offset, long length) {
    static Range between(long start, long end) {
        return new Range(start, end - start);
    }

    public long end() {
        return offset + length;
    }

    boolean overlaps(long start, long bytes) {
        return start < end() && offset - start < bytes;
    }

    /** The intersection of this range with bytes that it {@link #overlaps}. */
    Range clip(long start, long bytes) {
        return between(Math.max(offset, start), Math.min(end(), start + bytes));
    }

    @Override
    public String toString() {
        return "offset " + offset + ", length " + length;
    }
}
