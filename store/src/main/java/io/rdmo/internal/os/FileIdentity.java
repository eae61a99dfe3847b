package io.rdmo.internal.os;

import java.io.IOException;
import java.nio.file.Path;

/**
 * Which file a path leads to. It stays the same through a rename, and differs for a copy.
 *
 * @param device its file system, whose number may change when that is mounted again
 * @param birthNanos when the file was made, since 1970, or 0 if its file system does not record that
 */
public record FileIdentity(long device, long inode, long birthNanos) {
    public static FileIdentity of(Path file) throws IOException {
        return new FileWatch(file).identity();
    }
}
