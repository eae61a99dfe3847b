package io.rdmo.internal.history;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.Damage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.List;
import java.util.function.LongFunction;

/** A region as a replay has rebuilt it, and which of its bytes history covers, meaning that it knows their value. */
public final class RegionImage {
    private RegionShape shape;
    private final MemorySegment bytes;
    private final ByteSet covered;
    private final BitSet writtenChunks = new BitSet();
    private long rewrittenWords;

    @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping some loads.
    private int expected;

    /**
     * @param bytes a new region of that shape, or longer if the region grows later in the history
     * @param startsBlank whether the region was blank at some point in the history
     * @param allocator gives zeroed memory, of which little may ever be used
     */
    public RegionImage(
            RegionShape shape, MemorySegment bytes, boolean startsBlank, LongFunction<MemorySegment> allocator) {
        this.shape = shape;
        this.bytes = bytes;
        covered = new ByteSet(bytes.byteSize(), allocator);
        if (startsBlank) {
            workersPart(shape.withSize(bytes.byteSize())).forEach(range -> covered.add(range.offset(), range.end()));
        }
    }

    /** Takes the region's later size. A size that is no larger changes nothing. */
    void growTo(long size) throws Damage {
        if (size > bytes.byteSize()) {
            throw new Damage("history has " + size + " bytes in the region of generation " + shape.generation()
                    + ", and the catalogue only " + bytes.byteSize());
        } else if (size > shape.size()) {
            shape = shape.withSize(size);
        }
    }

    /** An image whose bytes are all covered already. */
    static RegionImage ofCopy(RegionShape shape, MemorySegment bytes) {
        RegionImage image = new RegionImage(shape, bytes, false, Arena.ofAuto()::allocate);
        image.covered.add(0, shape.size());
        return image;
    }

    /** The bytes that the worker may write: the whole region, but of a ring's header only the tail and the claim. */
    static List<Range> workersPart(RegionShape shape) {
        return shape.kind() == RegionShape.Kind.PLAIN
                ? List.of(new Range(0, shape.size()))
                : List.of(
                        Range.between(RingLayout.TAIL, RingLayout.CLAIM + Long.BYTES),
                        Range.between(RingLayout.DATA, shape.size()));
    }

    /** Whether a request could write any byte of the range. */
    public static boolean mayBeWritten(RegionShape shape, Range range) {
        return workersPart(shape).stream().anyMatch(part -> part.overlaps(range.offset(), range.length()));
    }

    static boolean isHead(RegionShape shape, long offset) {
        return shape.kind() == RegionShape.Kind.RING && offset == RingLayout.HEAD;
    }

    /** The shape at the size that the replay has reached. */
    public RegionShape shape() {
        return shape;
    }

    public MemorySegment bytes() {
        return bytes.asSlice(0, shape.size());
    }

    ByteSet covered() {
        return covered;
    }

    /** The bytes that the worker could have written, and for which history does not say what they hold. */
    public RangeSummary uncovered() {
        RangeSummary summary = new RangeSummary();
        workersPart(shape).forEach(range -> covered.forEach(false, range.offset(), range.end(), summary::add));
        return summary;
    }

    /** How often the worker found a word with another value than history had left there. */
    public long rewrittenWords() {
        return rewrittenWords;
    }

    /** Skips bytes that are sure to be zeros: returns the next offset that may have data, or {@link Long#MAX_VALUE}. */
    long nextData(long offset) {
        int chunk = writtenChunks.nextSetBit(ByteSet.chunkOf(offset));
        return chunk < 0 ? Long.MAX_VALUE : Math.max(offset, (long) chunk * ByteSet.CHUNK_BYTES);
    }

    void expect(long[] offsets, int first, int end) {
        int sum = 0;
        for (int i = first; i < end; i++) {
            sum += bytes.get(I8, offsets[i]);
        }
        expected = sum;
    }

    void write(long offset, MemorySegment source, long sourceOffset, int length) {
        MemorySegment.copy(source, sourceOffset, bytes, offset, length);
        cover(offset, length);
    }

    void store(long offset, long value) {
        bytes.set(I64, offset, value);
        cover(offset, Long.BYTES);
    }

    /** Takes a word as the worker found it. A ring's head moves without a record, so it is never covered. */
    void take(long offset, long value) {
        if (isHead(shape, offset)) {
            bytes.set(I64, offset, Math.max(RingLayout.head(value), bytes.get(I64, offset)));
            return;
        }
        long end = offset + Long.BYTES;
        if (bytes.get(I64, offset) != value && covered.next(false, offset, end) == end) {
            rewrittenWords++;
        }
        store(offset, value);
    }

    private void cover(long offset, int length) {
        covered.add(offset, offset + length);
        writtenChunks.set(ByteSet.chunkOf(offset), ByteSet.chunkOf(offset + length - 1) + 1);
    }

    void forget() {
        covered.remove(0, bytes.byteSize());
    }
}
