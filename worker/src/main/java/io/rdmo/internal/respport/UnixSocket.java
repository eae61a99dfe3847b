package io.rdmo.internal.respport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.link.Token;
import io.rdmo.internal.store.Failures;
import io.rdmo.internal.store.Ownership;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;

/** A listening Unix socket that only those who may write a directory can use: its owner, and its group if it is shared. */
final class UnixSocket implements Closeable {
    /** The JDK's limit on a socket's path. */
    private static final int LONGEST_PATH_BYTES = 106;

    /** A slash, a dot and six digits, a slash, and one letter. */
    private static final int DRAFT_BYTES = 10;

    private static final int FILE_TYPE = 0170000;
    private static final int SOCKET = 0140000;

    final ServerSocketChannel channel;

    private final Path path;
    private final Object fileKey;

    UnixSocket(Path path, Path directory, int backlog) throws IOException {
        this.path = path;
        channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            requireFree(path);
            bind(Ownership.of(directory), backlog);
            fileKey = fileKey(path);
            channel.configureBlocking(false);
        } catch (IOException e) {
            channel.close();
            throw new IOException("cannot listen on unix:" + path + ": " + Failures.explain(e), e);
        }
    }

    static void check(Path path) {
        if (bytes(path) > LONGEST_PATH_BYTES || bytes(path.resolveSibling("")) + DRAFT_BYTES > LONGEST_PATH_BYTES) {
            throw new IllegalArgumentException("the path of the socket " + path + " is too long: it may have "
                    + LONGEST_PATH_BYTES + " bytes, and its folder " + (LONGEST_PATH_BYTES - DRAFT_BYTES));
        }
    }

    private static int bytes(Path path) {
        return path.toString().getBytes(UTF_8).length;
    }

    /** Only a socket that nothing listens on, as a killed worker leaves, may be replaced. */
    private static void requireFree(Path path) throws IOException {
        if (!Files.isDirectory(path.resolveSibling(""))) {
            throw new IOException("its folder does not exist");
        } else if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            return;
        } else if (((Integer) Files.getAttribute(path, "unix:mode", LinkOption.NOFOLLOW_LINKS) & FILE_TYPE) != SOCKET) {
            throw new IOException("a file that is not a socket is there: move it, or choose another path");
        }
        try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            probe.configureBlocking(false);
            probe.connect(UnixDomainSocketAddress.of(path));
        } catch (ConnectException abandoned) {
            return;
        }
        throw new IOException("another process listens there");
    }

    /** Binds in a private folder, so that nobody can connect while the socket still has the umask's permissions. */
    private void bind(Ownership ownership, int backlog) throws IOException {
        Path folder = path.resolveSibling("." + HexFormat.of().toHexDigits(Token.randomId() >>> 1, 6));
        Path draft = folder.resolve("s");
        Files.createDirectory(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        try {
            channel.bind(UnixDomainSocketAddress.of(draft), backlog);
            if (ownership.isShared()) {
                Files.setAttribute(draft, "unix:gid", ownership.group());
            }
            if ((Integer) Files.getAttribute(draft, "unix:uid") == 0) {
                Files.setAttribute(draft, "unix:uid", ownership.user());
            }
            Files.setAttribute(draft, "unix:mode", ownership.isShared() ? 0660 : 0600);
            Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
            Files.delete(folder);
        }
    }

    private static Object fileKey(Path path) throws IOException {
        return Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
                .fileKey();
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            if (fileKey.equals(fileKey(path))) {
                Files.delete(path);
            }
        } catch (NoSuchFileException removed) {
            // There is nothing left to tidy.
        }
    }
}
