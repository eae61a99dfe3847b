package io.rdmo.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.os.LockFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A file that the user chose to back a region. A file may back only one region in the whole directory, so whoever
 * assigns the file holds two of the directory's locks, picked by the file's path and by its inode. These locks block
 * nobody who wants another file. One thread uses an instance.
 */
final class ChosenFile implements AutoCloseable {
    /** In the directory's lock file. Locks from 2^61 on are for loopback admission and the {@link SharedBoot}. */
    private static final long FIRST_LOCK = 1L << 60;

    private final Directory directory;
    private final Path path;
    private @Nullable LockFile locks;

    ChosenFile(Directory directory, Path chosen) throws IOException {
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

    /** Waits for the exclusive right to assign the file to a region, which lasts until this object is closed. */
    void lock() throws IOException {
        if (locks == null) {
            locks = LockFile.open(directory.path().resolve("locks"));
        }
        take(locks, path.toString());
        if (Files.exists(path)) {
            take(locks, Files.getAttribute(path, "unix:dev") + ":" + Files.getAttribute(path, "unix:ino"));
        }
    }

    private void take(LockFile from, String key) throws IOException {
        long hash = UUID.nameUUIDFromBytes(key.getBytes(UTF_8)).getMostSignificantBits();
        if (!from.lock(FIRST_LOCK + (hash >>> 4), CatalogueEditor.PATIENCE)) {
            throw new IOException("another process has stopped in the middle of making or dropping a region in " + path
                    + ": let it go on, or end it");
        }
    }

    boolean backs(StoredRegion region) throws IOException {
        return path.equals(region.file())
                || (Files.exists(path) && Files.exists(region.file()) && Files.isSameFile(path, region.file()));
    }

    /** Creates the file, or adopts an existing file of that size with its contents. An empty file is grown. */
    void makeOrAdopt(long size) throws IOException {
        requireUnused();
        ChosenFileSharing sharing = new ChosenFileSharing(Ownership.of(directory.path()), path);
        sharing.requireReachable();
        if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            FileCreator.FORCED.file(path, new byte[0], size);
            sharing.share();
            // Lock again: the file only now has an inode, which another process may have reached through a link.
            lock();
            requireUnused();
        }
        if (!Files.isRegularFile(path)) {
            throw new IllegalArgumentException(path + " is not a regular file");
        }
        sharing.requireShared();
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            if (file.length() == 0) {
                file.setLength(size);
            } else if (RingHeader.regionBytes(path) != size) {
                throw new IllegalArgumentException(path + " has " + RingHeader.regionBytes(path) + " bytes, not " + size
                        + ": give its size to adopt it, or choose another file");
            }
        }
    }

    /** Describes the live region that the file backs, if there is one. */
    Optional<String> user() throws IOException {
        boolean exists = Files.exists(path);
        boolean hasOtherNames = exists && (Integer) Files.getAttribute(path, "unix:nlink") > 1;
        for (String name : directory.targetNames()) {
            TargetStore target = directory.findTarget(name).orElse(null);
            for (StoredRegion region : target == null
                    ? List.<StoredRegion>of()
                    : target.catalogue().listHere()) {
                boolean mayBeAlias = hasOtherNames || (exists && region.isChosen());
                if (mayBeAlias ? backs(region) : path.equals(region.file())) {
                    return Optional.of("region " + region.name() + " of target " + name);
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

    @Override
    public void close() {
        if (locks != null) {
            locks.close();
        }
    }
}
