package io.rdmo.internal.memory;

/**
 * All that an op may know about a region.
 *
 * @param generation the number by which requests name the region; positive, and never used twice in a target
 */
public record RegionShape(int generation, long size, Kind kind) {
    /** No two live regions share a {@link #slot}, so a table of this many entries finds a region in a single load. */
    public static final int SLOTS = 8192;

    public enum Kind {
        PLAIN,
        RING;

        public int code() {
            return this == PLAIN ? 0 : 1;
        }

        public static Kind of(int code) {
            return switch (code) {
                case 0 -> PLAIN;
                case 1 -> RING;
                default -> throw new IllegalArgumentException("no kind of region has the code " + code);
            };
        }
    }

    public static int slot(int generation) {
        return generation & (SLOTS - 1);
    }

    public RegionShape withSize(long other) {
        return new RegionShape(generation, other, kind);
    }

    /** Whether the range lies inside the region. Safe for negative and overflowing arguments. */
    public boolean contains(long offset, long length) {
        return offset >= 0 && length >= 0 && length <= size - offset;
    }
}
