package io.rdmo.internal.history;

import io.rdmo.internal.journal.JournalReader.Entry;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.request.BatchCursor;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Rebuilds regions from whatever history is retained, to its end or up to one request. */
public final class Replay {
    /** Where the regions are rebuilt. */
    public interface ImageFactory {
        /** Whether to rebuild that generation. */
        boolean wants(int generation);

        /**
         * Creates an image, with room for the largest size that the region has had. It may replace the image of an
         * earlier generation, which no later group can write.
         */
        RegionImage start(RegionShape shape, boolean startsBlank) throws IOException;
    }

    /** The request at which to stop: just after it, or just before it. */
    public record Until(long endpoint, long sequence, boolean isBefore) {
        /** Stops just after the request. */
        public Until(long endpoint, long sequence) {
            this(endpoint, sequence, false);
        }
    }

    private final Recording recording;
    private final ImageFactory factory;
    private final JournalWalk walk;
    private final Map<Integer, RegionImage> images = new HashMap<>();
    private final Set<Integer> started = new HashSet<>();
    private final GapSummary losses = new GapSummary();
    private final long end;
    private final long settled;
    private long requests;
    private boolean hasLostAnyRegion;

    public Replay(Recording recording, ImageFactory factory) throws IOException {
        this.recording = recording;
        this.factory = factory;
        walk = new JournalWalk(recording);
        end = recording.newest();
        settled = recording.settled(end);
    }

    /** Runs to the end of history, or to {@code until}. Returns false if history lacks that request. */
    public boolean run(@Nullable Until until) throws IOException {
        ReplayWriter writer = new ReplayWriter(until);
        walk.to(end, writer);
        Faults.surface();
        return until == null || writer.hasReached;
    }

    /** The image of a region, at that size or a later one. The image is blank if no group has used it. */
    public RegionImage image(RegionShape shape) throws IOException {
        RegionImage image = images.get(shape.generation());
        if (image == null) {
            image = factory.start(shape, !hasLostAnyRegion && recording.startsBlank(shape.generation()));
            images.put(shape.generation(), image);
            started.add(shape.generation());
        }
        image.growTo(shape.size());
        return image;
    }

    /** Forgets an image that another image has replaced. */
    void discard(int generation) {
        images.remove(generation);
    }

    /** How many requests the replay has run, including refused requests. */
    public long requests() {
        return requests;
    }

    public GapSummary losses() {
        return losses;
    }

    /** Creates a verification of the images that have been rebuilt so far. */
    public Verification verification(ProgressListener progressListener) {
        return new Verification(recording, settled, images.values(), progressListener);
    }

    private final class ReplayWriter extends ImageWriter {
        private final @Nullable Until until;
        private boolean hasReached;
        private boolean isOver;

        ReplayWriter(@Nullable Until until) {
            this.until = until;
        }

        @Override
        @Nullable
        RegionImage imageOf(int generation) {
            return images.get(generation);
        }

        @Override
        public boolean isOver() {
            return isOver;
        }

        @Override
        public boolean wants(Entry group, Bookmark bookmark) throws IOException {
            for (RegionShape region : group.record().regions()) {
                RegionImage image = images.get(region.generation());
                if (image != null) {
                    image.growTo(region.size());
                } else if (!started.contains(region.generation()) && factory.wants(region.generation())) {
                    image(region);
                    imagesChanged();
                }
            }
            return true;
        }

        @Override
        public int most(long endpoint, long sequence) {
            if (until == null || endpoint != until.endpoint) {
                return ALL;
            }
            if (until.isBefore && sequence >= until.sequence) {
                hasReached = sequence == until.sequence;
                isOver = true;
                return 0;
            }
            return Math.clamp(until.sequence - sequence + (until.isBefore ? 0 : 1), 1, ALL);
        }

        @Override
        public void ran(long endpoint, BatchCursor first, int count, int status, boolean isPlaced) {
            requests += count;
            if (until != null && endpoint == until.endpoint && first.sequence() + count > until.sequence) {
                hasReached = first.sequence() <= until.sequence;
                isOver = true;
            }
        }

        @Override
        public void lost(LocatedGap gap) {
            losses.add(gap);
            // No region has generation 0, so only a gap that could have written every region matches it.
            hasLostAnyRegion |= gap.mayHaveWritten().test(0);
            images.forEach((generation, image) -> {
                if (gap.mayHaveWritten().test(generation)) {
                    image.forget();
                }
            });
        }
    }
}
