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

/** Maps, forces, lists and removes files. An interrupt, which closes a channel, stops none of it. */
public final class Disk {
    /** With less than this free, a failure to write through a mapping is taken to be for want of space. */
    private static final long NEARLY_FULL_BYTES = 1 << 20;

    static final String HIDDEN = ".rdmo-";

    private Disk() {}

    @FunctionalInterface
    private interface ChannelUse<T> {
        T with(FileChannel channel) throws IOException;
    }

    /** Maps a file from its start, up to that size or to its end. */
    public static MemorySegment map(Path file, long size, MapMode mode, Arena arena) throws IOException {
        return use(
                file,
                mode.equals(MapMode.READ_ONLY) ? StandardOpenOption.READ : StandardOpenOption.WRITE,
                channel -> channel.map(mode, 0, Math.min(size, channel.size()), arena));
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

    /** Forces all that is there, and takes what vanishes meanwhile as not worth keeping. */
    public static void forceTree(Path path) throws IOException {
        try {
            if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
                for (Path child : list(path)) {
                    // Chronicle's metadata is its writer's alone, and nothing reads it after that writer has gone.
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

    /** Keeps an interrupt for the thread's next wait. */
    private static <T> T use(Path file, StandardOpenOption access, ChannelUse<T> use) throws IOException {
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

    /** The same bytes for a checksum, without the two atomic steps by which a buffer keeps its mapping open. */
    public static ByteBuffer unguardedView(MemorySegment mapped) {
        return MemorySegment.ofAddress(mapped.address())
                .reinterpret(mapped.byteSize())
                .asByteBuffer();
    }

    /** Throws if the disk under a path that exists is full, or as good as. */
    public static void requireSpace(Path path) throws IOException {
        if (path.toFile().getUsableSpace() < NEARLY_FULL_BYTES && Files.exists(path)) {
            throw new FileSystemException(path.toString(), null, "No space left on device");
        }
    }

    /** Makes a private directory, with any that lead to it, unless it exists. */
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

    /** Removes a directory in one step as others see it, and then what it held. */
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

    /** The names in a directory, in any order. A stream lists some for every file, and making paths would be most of the work. */
    public static String[] names(Path directory) throws IOException {
        String[] names = directory.toFile().list();
        // That call does not say why it failed, and the slower one does.
        return names != null
                ? names
                : list(directory).stream()
                        .map(entry -> entry.getFileName().toString())
                        .toArray(String[]::new);
    }

    /** Whether that part of a name has only the digits 0 to 9. */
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

    /** The entries whose names are valid {@link Names}, which leaves out drafts. */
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
