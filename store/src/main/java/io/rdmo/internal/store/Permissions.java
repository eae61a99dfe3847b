package io.rdmo.internal.store;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Who may use the files that rdmo creates: their creator alone, or also the group if the parent directory is setgid and
 * group-writable. The umask is ignored, since one user's umask must not lock another user out.
 */
final class Permissions {
    static final FileAttribute<?> PRIVATE_DIRECTORY = permissions("rwx------");
    static final FileAttribute<?> PRIVATE_FILE = permissions("rw-------");
    static final int SHARED_FILE = 0660;

    private static final String MODE = "unix:mode";
    private static final int SETGID_AND_GROUP_WRITE = 02020;
    private static final int SHARED_DIRECTORY = 02770;

    private Permissions() {}

    private static FileAttribute<?> permissions(String text) {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(text));
    }

    static boolean isShared(int directoryMode) {
        return (directoryMode & SETGID_AND_GROUP_WRITE) == SETGID_AND_GROUP_WRITE;
    }

    static boolean isMine(Path path) throws IOException {
        return Files.getOwner(path).equals(Files.getOwner(Path.of("/proc/self")));
    }

    /**
     * Removes a directory whose creator, another user, died before calling {@link #inherit}. Nobody else can use or
     * repair such a directory, but it is still empty. Returns whether the directory is gone.
     */
    static boolean removeIfNeverShared(Path directory) throws IOException {
        if (Files.isExecutable(directory)) {
            return false;
        }
        try {
            Files.deleteIfExists(directory);
            return true;
        } catch (DirectoryNotEmptyException | AccessDeniedException notOursToRemove) {
            return false;
        }
    }

    /** Opens a new private file or directory to its group, if its parent is shared. */
    static void inherit(Path made) throws IOException {
        if (isShared((Integer) Files.getAttribute(Disk.parent(made), MODE))) {
            Files.setAttribute(made, MODE, Files.isDirectory(made) ? SHARED_DIRECTORY : SHARED_FILE);
        }
    }
}
