package io.rdmo.internal.history;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.RingLayout.CLAIM;
import static io.rdmo.internal.memory.RingLayout.DATA;
import static io.rdmo.internal.memory.RingLayout.GIVEN;
import static io.rdmo.internal.memory.RingLayout.HEAD;
import static io.rdmo.internal.memory.RingLayout.TAIL;

import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.store.NamedReaders;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.internal.store.TargetStore;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Rewrites the records of held rings from history, before their hold is lifted. A ring has no checksums, so its stale
 * pages look like new pages. The queues and the journal do have checksums, and say what each byte must be.
 */
public final class RingRepair {
    private final StoredRegion region;
    private final MemorySegment ring;
    private final RegionImage image;
    private final Consumer<String> report;
    private final long capacity;
    private long rewrittenBytes;

    private RingRepair(StoredRegion region, MemorySegment ring, RegionImage image, Consumer<String> report) {
        this.region = region;
        this.ring = ring;
        this.image = image;
        this.report = report;
        capacity = RingLayout.capacity(ring.byteSize());
    }

    /**
     * Repairs each ring of the target that is held.
     *
     * @param scratch a directory in which the rings are rebuilt first
     * @param report receives a line for each change, and for the records that history cannot confirm
     */
    public static void run(TargetStore target, Path scratch, Consumer<String> report) throws IOException {
        List<StoredRegion> rings = target.marks().repairableRings();
        for (StoredRegion region : target.catalogue().list()) {
            if (target.control().isHeld() && region.isRing() && region.exposedAt() != null && !rings.contains(region)) {
                report.accept("ring " + region.name() + " is exposed, and was not checked against history: see rdmo"
                        + " replay --verify --worker HOST:PORT");
            }
        }
        if (rings.isEmpty()) {
            return;
        }
        Set<String> names = rings.stream().map(StoredRegion::name).collect(Collectors.toSet());
        try (History history = new History(target, ProgressListener.NONE);
                ReplayFiles files = new ReplayFiles(history, scratch, names)) {
            Replay replay = files.replay();
            replay.run(null);
            for (StoredRegion region : rings) {
                try (Arena arena = Arena.ofConfined()) {
                    new RingRepair(region, region.map(arena, false), replay.image(region.shape()), report).repair();
                }
            }
        }
    }

    private void repair() throws IOException {
        long oldTail = ring.get(I64, TAIL);
        long headWord = ring.get(I64, HEAD);
        long head = Math.max(RingLayout.head(headWord), image.bytes().get(I64, HEAD));
        boolean knowsTail = image.covered().next(false, TAIL, TAIL + Long.BYTES) == TAIL + Long.BYTES;
        long tail = knowsTail ? Math.max(head, image.bytes().get(I64, TAIL)) : oldTail;
        if (!RingLayout.isPossible(head, tail, capacity)) {
            return;
        }
        long firstLap = Math.min(tail - head, capacity - head % capacity);
        long unconfirmed = knowsTail
                ? rewrite(DATA + head % capacity, firstLap) + rewrite(DATA, tail - head - firstLap)
                : tail - head;
        Faults.surface();
        ring.force();
        ring.set(I64, HEAD, RingLayout.isNamed(headWord) ? head | RingLayout.NAMED : head);
        ring.set(I64, TAIL, tail);
        ring.set(I64, CLAIM, tail);
        ring.set(I64, GIVEN, Math.min(ring.get(I64, GIVEN), tail));
        ring.force();
        NamedReaders.limitToTail(region, ring);
        if (rewrittenBytes > 0) {
            tell("%d bytes of its records were rewritten from history".formatted(rewrittenBytes));
        }
        if (tail != oldTail) {
            tell("its tail was moved from %d to %d, where history ends".formatted(oldTail, tail));
        }
        if (unconfirmed > 0) {
            tell("history cannot confirm %d of the %d bytes that it holds, which may be an earlier lap's"
                    .formatted(unconfirmed, tail - head));
        }
    }

    /** Rewrites the range from history, and returns how many of its bytes history does not cover. */
    private long rewrite(long offset, long length) {
        RangeSummary covered = new RangeSummary();
        image.covered().forEach(true, offset, offset + length, range -> {
            covered.add(range);
            MemorySegment actual = ring.asSlice(range.offset(), range.length());
            MemorySegment expected = image.bytes().asSlice(range.offset(), range.length());
            if (actual.mismatch(expected) >= 0) {
                actual.copyFrom(expected);
                rewrittenBytes += range.length();
            }
        });
        return length - covered.bytes();
    }

    private void tell(String news) {
        report.accept("ring " + region.name() + ": " + news);
    }
}
