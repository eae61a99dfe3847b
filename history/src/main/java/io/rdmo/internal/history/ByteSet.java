package io.rdmo.internal.history;

import static io.rdmo.internal.memory.Layouts.I64;

import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A set of a region's bytes, of any size and pattern, that needs little heap. A chunk that is wholly in the set takes
 * one bit. A partial chunk takes a bit for each byte, in memory that is allocated on first use.
 */
final class ByteSet {
    static final int CHUNK_BYTES = 1 << 20;

    private final long size;
    private final LongFunction<MemorySegment> allocator;
    private final BitSet whole = new BitSet();
    private final BitSet partial = new BitSet();
    private @Nullable MemorySegment bits;

    // A range that has been added but is not yet in the bits. Appends only lengthen it.
    private long runStart;
    private long runEnd;

    /** The allocator gives zeroed memory, of which little may ever be used. */
    ByteSet(long size, LongFunction<MemorySegment> allocator) {
        this.size = size;
        this.allocator = allocator;
    }

    void add(long start, long end) {
        if (start != runEnd) {
            enterRun();
            runStart = start;
        }
        runEnd = end;
    }

    /** The range may reach past the set's size, as a write to a region that has since grown does. */
    void remove(long start, long end) {
        enterRun();
        set(start, Math.min(end, size), false);
    }

    private void enterRun() {
        set(runStart, runEnd, true);
        runStart = runEnd;
    }

    private void set(long start, long end, boolean isIn) {
        for (long at = start, next; at < end; at = next) {
            int chunk = chunkOf(at);
            next = Math.min(end, endOf(chunk));
            if (!partial.get(chunk) && whole.get(chunk) == isIn) {
                continue;
            }
            if (at == startOf(chunk) && next == endOf(chunk)) {
                whole.set(chunk, isIn);
                partial.clear(chunk);
                continue;
            }
            if (!partial.get(chunk)) {
                partial.set(chunk);
                whole.clear(chunk);
                setBits(startOf(chunk), endOf(chunk), !isIn);
            }
            setBits(at, next, isIn);
        }
    }

    private void setBits(long start, long end, boolean isIn) {
        MemorySegment words = bits != null ? bits : allocator.apply(Math.ceilDiv(size, Long.SIZE) * Long.BYTES);
        bits = words;
        for (long at = start; at < end; at = (at | 63) + 1) {
            long mask = (-1L << at) & (end > (at | 63) ? -1L : ~(-1L << end));
            long word = words.get(I64, (at >>> 6) * Long.BYTES);
            long changed = isIn ? word | mask : word & ~mask;
            // A store would take disk for a page that is still zeros.
            if (changed != word) {
                words.set(I64, (at >>> 6) * Long.BYTES, changed);
            }
        }
    }

    /** The first offset from {@code start} on whose membership equals {@code isIn}, or else {@code end}. */
    long next(boolean isIn, long start, long end) {
        enterRun();
        for (long at = start; at < end; ) {
            int chunk = chunkOf(at);
            if (!partial.get(chunk)) {
                if (whole.get(chunk) == isIn) {
                    return at;
                }
                at = endOf(chunk);
                continue;
            }
            long word = Objects.requireNonNull(bits).get(I64, (at >>> 6) * Long.BYTES);
            long wanted = (isIn ? word : ~word) & (-1L << at);
            if (wanted != 0) {
                return Math.min(end, (at & -64L) + Long.numberOfTrailingZeros(wanted));
            }
            at = (at | 63) + 1;
        }
        return end;
    }

    /** Visits each maximal range between two offsets whose membership equals {@code isIn}. */
    void forEach(boolean isIn, long start, long end, Consumer<Range> visitor) {
        for (long at = next(isIn, start, end), after; at < end; at = next(isIn, after, end)) {
            after = next(!isIn, at, end);
            visitor.accept(Range.between(at, after));
        }
    }

    static int chunkOf(long offset) {
        return (int) (offset / CHUNK_BYTES);
    }

    private static long startOf(int chunk) {
        return (long) chunk * CHUNK_BYTES;
    }

    private long endOf(int chunk) {
        return Math.min(size, startOf(chunk + 1));
    }
}
