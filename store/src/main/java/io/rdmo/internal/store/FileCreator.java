package io.rdmo.internal.store;

import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Creates files and directories with their {@link Permissions}. No process ever sees a half-created file. */
public enum FileCreator {
    /** New files survive power loss. For the directory's structure, which seldom changes. */
    FORCED,
    /** For queues and journals, which the worker forces if it is asked to. */
    UNFORCED;

    /** Creates a directory, unless it exists. The parent must exist. */
    public void directory(Path directory) throws IOException {
        try {
            Files.createDirectory(directory, Permissions.PRIVATE_DIRECTORY);
        } catch (FileAlreadyExistsException e) {
            if (!Files.isDirectory(directory)) {
                throw new FileSystemException(e.getFile(), null, "Not a directory");
            }
            if (!Permissions.isMine(directory)) {
                if (Permissions.removeIfNeverShared(directory)) {
                    directory(directory);
                }
                return;
            }
        }
        // Also for an existing directory, whose creator may have died before this step.
        Permissions.inherit(directory);
        force(Disk.parent(directory));
    }

    /** Creates a file that starts with those bytes and is sparse from there to its size, unless it exists. */
    public void file(Path file, byte[] start, long size) throws IOException {
        if (!Files.exists(file)) {
            // Unlike a rename, a link never replaces a file that another process has just created.
            fromDraft(file, start, size, draft -> Files.createLink(file, draft));
        }
    }

    void emptyFile(Path file) throws IOException {
        file(file, new byte[0], 0);
    }

    /** Copies up to that many bytes of a small file, if it exists. */
    void copy(Path original, Path file, int most) throws IOException {
        if (Files.exists(original)) {
            try (InputStream in = Files.newInputStream(original)) {
                replace(file, in.readNBytes(most));
            }
        }
    }

    /** Creates a file, or replaces it atomically. */
    public void replace(Path file, byte[] bytes) throws IOException {
        fromDraft(file, bytes, bytes.length, draft -> Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE));
    }

    @FunctionalInterface
    private interface Naming {
        Path name(Path draft) throws IOException;
    }

    private void fromDraft(Path file, byte[] start, long size, Naming naming) throws IOException {
        Path draft = Disk.hiddenSibling(file);
        try {
            Permissions.inherit(Files.createFile(draft, Permissions.PRIVATE_FILE));
            try (RandomAccessFile out = new RandomAccessFile(draft.toFile(), "rw")) {
                out.write(start);
                out.setLength(size);
            }
            force(draft);
            force(Disk.parent(naming.name(draft)));
        } catch (FileAlreadyExistsException madeByAnother) {
            return;
        } catch (IOException e) {
            throw new IOException(
                    "cannot make " + file + ": " + Failures.explain(e).replace(draft + ": ", ""), e);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private void force(Path path) throws IOException {
        if (this == FORCED) {
            Disk.force(path);
        }
    }
}
