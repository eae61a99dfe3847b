package io.rdmo.internal.store;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** Makes and removes private files so that no process ever sees one half made. */
public final class Disk {
    private static final FileAttribute<?> PRIVATE_DIRECTORY = permissions("rwx------");
    private static final FileAttribute<?> PRIVATE_FILE = permissions("rw-------");

    private Disk() {}

    private static FileAttribute<?> permissions(String text) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(text));
    }

    public static void makeDirectories(Path directory) throws IOException {
        try {
            Files.createDirectories(directory, PRIVATE_DIRECTORY);
        } catch (FileAlreadyExistsException e) {
            throw new FileSystemException(e.getFile(), null, "Not a directory");
        }
    }

    /** Makes a file that starts with those bytes and is sparse from there to its size, unless it exists. */
    public static void makeFile(Path file, byte[] start, long size) throws IOException {
        if (Files.exists(file)) {
            return;
        }
        Path draft = hiddenSibling(file);
        Files.createFile(draft, PRIVATE_FILE);
        try (RandomAccessFile out = new RandomAccessFile(draft.toFile(), "rw")) {
            out.write(start);
            out.setLength(size);
            // Unlike a rename, a link never replaces a file that another process has just made.
            Files.createLink(file, draft);
        } catch (FileAlreadyExistsException madeByAnother) {
            return;
        } catch (IOException e) {
            throw new IOException("cannot make " + file + ": " + explain(e), e);
        } finally {
            Files.delete(draft);
        }
    }

    static void makeEmptyFile(Path file) throws IOException {
        try {
            Files.createFile(file, PRIVATE_FILE);
        } catch (FileAlreadyExistsException madeByAnother) {
            return;
        }
    }

    /**
     * Maps a file from its start, up to that size or to its end. An interrupt, which closes a channel, does not stop
     * this, and is kept for the thread's next wait.
     */
    public static MemorySegment map(Path file, long size, MapMode mode, Arena arena) throws IOException {
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try (FileChannel channel = mode.equals(MapMode.READ_ONLY)
                        ? FileChannel.open(file)
                        : FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                    return channel.map(mode, 0, Math.min(size, channel.size()), arena);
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

    /** Removes a directory in one step as others see it, and then what it held. */
    static void removeDirectory(Path directory) throws IOException {
        Path doomed = Files.move(directory, hiddenSibling(directory));
        deleteTree(doomed);
    }

    public static void deleteTree(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            for (Path child : list(path)) {
                deleteTree(child);
            }
        }
        Files.deleteIfExists(path);
    }

    /** The entries of a directory, sorted, or none if it does not exist. */
    public static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.sorted().toList();
        } catch (NoSuchFileException absent) {
            return List.of();
        }
    }

    /** The entries whose names are valid {@link Names}, which leaves out drafts. */
    static List<String> listNames(Path directory) throws IOException {
        return list(directory).stream()
                .map(entry -> entry.getFileName().toString())
                .filter(Names::isValid)
                .toList();
    }

    private static Path hiddenSibling(Path path) {
        return path.resolveSibling(".rdmo-"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()));
    }

    /** An exception's message with its cause in words, which several of the JDK's leave to their class. */
    public static String explain(Throwable failure) {
        String message = failure.getMessage();
        if (failure instanceof FileSystemException file && file.getReason() == null) {
            return message + ": "
                    + switch (file) {
                        case AccessDeniedException _ -> "Permission denied";
                        case NoSuchFileException _ -> "No such file or directory";
                        case FileAlreadyExistsException _ -> "File exists";
                        case NotDirectoryException _ -> "Not a directory";
                        case DirectoryNotEmptyException _ -> "Directory not empty";
                        default -> file.getClass().getSimpleName();
                    };
        }
        return message != null ? message : failure.toString();
    }
}
