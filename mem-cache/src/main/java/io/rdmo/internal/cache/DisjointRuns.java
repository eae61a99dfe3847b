package io.rdmo.internal.cache;

import io.rdmo.internal.memory.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Turns writes in order into runs that neither overlap nor touch, which may be delivered in any order. */
final class DisjointRuns {
    private record Place(int generation, long offset) {}

    private final NavigableMap<Place, MemorySegment> pieces =
            new TreeMap<>(Comparator.comparingInt(Place::generation).thenComparingLong(Place::offset));
    private MemorySegment gathered = MemorySegment.NULL;

    /** Lays the bytes over whatever was painted there before. */
    void paint(int generation, long offset, MemorySegment bytes) {
        Place start = new Place(generation, offset);
        Place end = new Place(generation, offset + bytes.byteSize());
        cutAt(start);
        cutAt(end);
        pieces.subMap(start, end).clear();
        pieces.put(start, bytes);
    }

    private void cutAt(Place place) {
        Map.Entry<Place, MemorySegment> before = pieces.lowerEntry(place);
        if (before == null || before.getKey().generation != place.generation) {
            return;
        }
        long kept = place.offset - before.getKey().offset;
        if (kept < before.getValue().byteSize()) {
            pieces.put(before.getKey(), before.getValue().asSlice(0, kept));
            pieces.put(place, before.getValue().asSlice(kept));
        }
    }

    /** Starts one write for each piece that still shows, straight from its source. */
    void writePiecesTo(Memory memory) {
        pieces.forEach(
                (place, bytes) -> memory.write(place.generation, place.offset, bytes, 0, (int) bytes.byteSize()));
        pieces.clear();
    }

    /** Starts one write for each run. They must be delivered before the next call, which reuses their source. */
    void writeTo(Memory memory) {
        long total = pieces.values().stream().mapToLong(MemorySegment::byteSize).sum();
        if (total > gathered.byteSize()) {
            gathered = Arena.ofAuto().allocate(Long.highestOneBit(total) * 2);
        }
        long position = 0;
        while (!pieces.isEmpty()) {
            Place run = pieces.firstKey();
            int length = 0;
            for (MemorySegment piece = pieces.remove(run);
                    piece != null;
                    piece = pieces.remove(new Place(run.generation, run.offset + length))) {
                MemorySegment.copy(piece, 0, gathered, position + length, piece.byteSize());
                length += (int) piece.byteSize();
            }
            memory.write(run.generation, run.offset, gathered, position, length);
            position += length;
        }
    }
}
