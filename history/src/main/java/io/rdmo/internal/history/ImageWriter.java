package io.rdmo.internal.history;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Writes what a walk's requests wrote into the images of their regions. */
abstract class ImageWriter implements WalkListener {
    private int lastGeneration;
    private @Nullable RegionImage lastImage;

    /** The image of that generation, or null if it is not wanted. */
    abstract @Nullable RegionImage imageOf(int generation);

    /** Call when {@link #imageOf} may return different images. */
    final void imagesChanged() {
        lastGeneration = 0;
    }

    private @Nullable RegionImage image(int generation) {
        if (generation != lastGeneration) {
            lastGeneration = generation;
            lastImage = imageOf(generation);
        }
        return lastImage;
    }

    @Override
    public final void found(int generation, long offset, long value) {
        RegionImage image = image(generation);
        if (image != null) {
            image.take(offset, value);
        }
    }

    @Override
    public final void expect(int generation, long[] offsets, int first, int end) {
        RegionImage image = image(generation);
        if (image != null) {
            image.expect(offsets, first, end);
        }
    }

    @Override
    public final void wrote(int generation, long offset, MemorySegment source, long sourceOffset, int length) {
        RegionImage image = image(generation);
        if (image != null) {
            image.write(offset, source, sourceOffset, length);
        }
    }

    @Override
    public final void stored(int generation, long offset, long value) {
        RegionImage image = image(generation);
        if (image != null) {
            image.store(offset, value);
        }
    }
}
