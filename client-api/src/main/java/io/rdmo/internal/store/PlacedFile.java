package io.rdmo.internal.store;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Optional;

/** A file that the user chose to back a region. Its user holds the catalogues' lock. */
final class PlacedFile {
    private final Directory directory;
    private final Path path;

    PlacedFile(Directory directory, Path chosen) throws IOException {
        this.directory = directory;
        Path absolute = chosen.toAbsolutePath();
        Path parent = absolute.getParent();
        if (Files.exists(absolute)) {
            path = absolute.toRealPath();
        } else if (parent != null && Files.isDirectory(parent)) {
            path = parent.toRealPath().resolve(absolute.getFileName());
        } else {
            throw new IllegalArgumentException("cannot make " + absolute + ": there is no directory " + parent);
        }
    }

    Path path() {
        return path;
    }

    boolean backs(StoredRegion region) throws IOException {
        return path.equals(region.file())
                || (Files.exists(path) && Files.exists(region.file()) && Files.isSameFile(path, region.file()));
    }

    /** Makes the file, or takes one of that size with its bytes as they are. An empty one is grown. */
    void makeOrAdopt(long size) throws IOException {
        requireUnused();
        if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            Maker.FORCED.file(path, new byte[0], size);
        }
        if (!Files.isRegularFile(path)) {
            throw new IllegalArgumentException(path + " is not a regular file");
        }
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            if (file.length() == 0) {
                file.setLength(size);
            } else if (file.length() != size) {
                throw new IllegalArgumentException(path + " has " + file.length() + " bytes, not " + size
                        + ": give its size to adopt it, or choose another file");
            }
        }
    }

    /** The live region that it backs, in words, if there is one. */
    Optional<String> user() throws IOException {
        for (String target : directory.targetNames()) {
            for (StoredRegion region : directory.target(target).catalogue().listHere()) {
                if (backs(region)) {
                    return Optional.of("region " + region.name() + " of target " + target);
                }
            }
        }
        return Optional.empty();
    }

    private void requireUnused() throws IOException {
        Optional<String> user = user();
        if (user.isPresent()) {
            throw new IllegalArgumentException(path + " already backs " + user.get());
        }
        if (directory.owns(path)) {
            throw new IllegalArgumentException(path + " is among rdmo's own files: choose another place");
        }
    }
}
