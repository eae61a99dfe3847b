package io.rdmo.internal.cli.base;

import io.rdmo.internal.store.Ownership;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs root's command as the owner of the directory that it changes. New files then belong to the owner from the start,
 * and no link or catalogue entry can lead the command to a file that the owner could not write anyway.
 */
public final class Sudo {
    private static volatile @Nullable String owner;

    private Sudo() {}

    /** Call before opening a directory for writing. If the user cannot be changed, the open fails with advice. */
    public static void actAsOwnerOf(Path directory) {
        try {
            if (Files.isDirectory(directory)) {
                Ownership ownership = Ownership.of(directory);
                String name = ownership.userName();
                if (ownership.assumeIfRoot()) {
                    owner = name;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Explains a failure that root would not expect to meet. */
    public static Optional<String> remark(String failure) {
        return Optional.ofNullable(owner)
                .filter(_ -> failure.contains("Permission denied"))
                .map(name -> "root acts here as the directory's owner, user " + name + ", who must have that right");
    }
}
