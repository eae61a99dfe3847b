package io.rdmo.internal.store;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/** Maps, forces, lists and removes files. An interrupt closes a channel, but makes none of these methods fail. */
public final class Disk {
    /** With less than this free, a failure to write through a mapping is blamed on a full disk. */
    private static final long NEARLY_FULL_BYTES = 1 << 20;

    static final String HIDDEN = ".rdmo-";

    private Disk() {}

    @FunctionalInterface
    interface ChannelUse<T> {
        T with(FileChannel channel) throws IOException;
    }

    /** Maps a file from its start, up to that size or to its end. */
    public static MemorySegment map(Path file, long size, MapMode mode, Arena arena) throws IOException {
        return map(file, 0, size, mode, arena);
    }

    /** Maps that many bytes from an offset, or as many as the file has there. */
    static MemorySegment map(Path file, long offset, long size, MapMode mode, Arena arena) throws IOException {
        return use(
                file, mode.equals(MapMode.READ_ONLY) ? StandardOpenOption.READ : StandardOpenOption.WRITE, channel -> {
                    // A mapping beyond the end would grow the file.
                    long end = channel.size();
                    long start = Math.min(offset, end);
                    return channel.map(mode, start, Math.min(size, end - start), arena);
                });
    }

    /** Returns once a file's bytes, or a directory's names, would survive power loss, whoever wrote them. */
    public static void force(Path path) throws IOException {
        use(path, StandardOpenOption.READ, channel -> {
            try {
                channel.force(false);
            } catch (ClosedByInterruptException triedAgain) {
                throw triedAgain;
            } catch (IOException e) {
                throw new FailedForce(path, e);
            }
            return true;
        });
    }

    /** Forces a file or a directory tree, and ignores files that vanish meanwhile. */
    public static void forceTree(Path path) throws IOException {
        try {
            if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
                for (Path child : list(path)) {
                    // Skips Chronicle's metadata, which is private to its writer and unused once that writer ends.
                    if (Files.isReadable(child)) {
                        forceTree(child);
                    }
                }
            }
            force(path);
        } catch (NoSuchFileException vanished) {
            return;
        }
    }

    /** Runs an action on a file that exists, retrying if interrupted. The thread's interrupt is restored afterwards. */
    static <T> T use(Path file, StandardOpenOption access, ChannelUse<T> use) throws IOException {
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, access)) {
                    return use.with(channel);
                } catch (ClosedByInterruptException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** A view for checksums that skips the two atomic operations with which a buffer keeps its mapping open. */
    public static ByteBuffer unguardedView(MemorySegment mapped) {
        return MemorySegment.ofAddress(mapped.address())
                .reinterpret(mapped.byteSize())
                .asByteBuffer();
    }

    /** Throws if the path exists and its disk is full or nearly full. */
    public static void requireSpace(Path path) throws IOException {
        if (path.toFile().getUsableSpace() < NEARLY_FULL_BYTES && Files.exists(path)) {
            throw new FileSystemException(path.toString(), null, "No space left on device");
        }
    }

    /** Creates a private directory and any missing parents, unless the directory exists. */
    public static void makeDirectories(Path path) throws IOException {
        try {
            Files.createDirectories(path, Permissions.PRIVATE_DIRECTORY);
        } catch (FileAlreadyExistsException e) {
            throw new FileSystemException(e.getFile(), null, "Not a directory");
        }
    }

    public static Path parent(Path path) {
        return Objects.requireNonNull(path.toAbsolutePath().getParent());
    }

    /** Renames a directory to a hidden name, so that others see it vanish at once, and then deletes it. */
    public static void removeDirectory(Path directory) throws IOException {
        Path doomed = Files.move(directory, hiddenSibling(directory));
        deleteTree(doomed);
    }

    public static void deleteTree(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS) && !Permissions.removeIfNeverShared(path)) {
            for (Path child : list(path)) {
                deleteTree(child);
            }
        }
        Files.deleteIfExists(path);
    }

    /** The entries of a directory, sorted, or none if it does not exist. */
    public static List<Path> list(Path directory) throws IOException {
        List<Path> entries = new ArrayList<>();
        try (DirectoryStream<Path> stream = Files.newDirectoryStream(directory)) {
            stream.forEach(entries::add);
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        } catch (NoSuchFileException absent) {
            return List.of();
        }
        entries.sort(null);
        return entries;
    }

    /** The names in a directory, unsorted. Faster than {@link #list}, which matters once per file when streaming. */
    public static String[] names(Path directory) throws IOException {
        String[] names = directory.toFile().list();
        // File.list() does not say why it failed, so try the slower call, which does.
        return names != null
                ? names
                : list(directory).stream()
                        .map(entry -> entry.getFileName().toString())
                        .toArray(String[]::new);
    }

    public static boolean hasDigits(String name, int start, int end) {
        for (int i = start; i < end; i++) {
            if (name.charAt(i) < '0' || name.charAt(i) > '9') {
                return false;
            }
        }
        return true;
    }

    static boolean hasEntries(Path directory) {
        String[] names = directory.toFile().list();
        return names != null && names.length > 0;
    }

    /** The entries whose names are valid {@link Names}, which leaves out hidden temporary files. */
    static List<String> listNames(Path directory) throws IOException {
        return list(directory).stream()
                .map(entry -> entry.getFileName().toString())
                .filter(Names::isValid)
                .toList();
    }

    public static Path hiddenSibling(Path path) {
        return path.resolveSibling(
                HIDDEN + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()));
    }
}
