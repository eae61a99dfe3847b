package io.rdmo.internal.cli.region;

import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.FileCreator;
import io.rdmo.internal.store.RingHeader;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The file that {@code expose} is given. The constructor only checks the file. */
final class ExposedFile {
    private final Path path;
    private final long size;
    private final boolean wantsRing;
    private boolean isMade;

    ExposedFile(Path chosen, @Nullable Long wantedSize, boolean wantsRing) throws IOException {
        path = chosen.toAbsolutePath();
        this.wantsRing = wantsRing;
        boolean exists = Files.exists(path, LinkOption.NOFOLLOW_LINKS);
        if (exists && !Files.isRegularFile(path)) {
            throw new IllegalArgumentException(path + " is not a regular file");
        } else if (!exists && (path.getParent() == null || !Files.isDirectory(path.getParent()))) {
            throw new IllegalArgumentException("cannot create " + path + ": there is no directory " + path.getParent());
        }
        long present = exists ? RingHeader.regionBytes(path) : 0;
        if (wantedSize == null && present == 0) {
            throw new IllegalArgumentException(path + (exists ? " is empty" : " does not exist") + ": give --size");
        } else if (wantedSize != null && present != 0 && present != wantedSize) {
            throw new IllegalArgumentException(path + " has " + present + " bytes, not " + wantedSize
                    + ": leave --size out, or choose another file");
        }
        size = wantedSize == null ? present : wantedSize;
        RegionCommand.checkSize(wantedSize == null ? "the size of " + path : "--size", size, wantsRing);
    }

    /** Opens the file. A missing file is created, private and sparse, and an empty file is grown. */
    ExposedBuffer open() throws IOException {
        if (!Files.exists(path)) {
            FileCreator.FORCED.file(path, new byte[0], size);
            isMade = true;
        } else if (Files.size(path) == 0) {
            try (RandomAccessFile empty = new RandomAccessFile(path.toFile(), "rw")) {
                empty.setLength(size);
            }
        }
        try {
            return ExposedBuffer.of(path);
        } catch (IOException e) {
            // Another process may have created the file at the same time, and be exposing it now.
            isMade = false;
            throw e;
        }
    }

    /** Formats the memory as a ring if a ring is wanted, and returns the kind of region that it holds. */
    RegionShape.Kind prepare(ExposedBuffer memory) throws IOException {
        if (!wantsRing && !RingHeader.isIn(memory.bytes())) {
            return RegionShape.Kind.PLAIN;
        }
        try {
            RingHeader.makeOrAdopt(memory.bytes(), path);
            return RegionShape.Kind.RING;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    path + " holds something other than a ring of this size: choose another file", e);
        }
    }

    void removeIfMade() throws IOException {
        if (isMade) {
            Files.deleteIfExists(path);
        }
    }
}
