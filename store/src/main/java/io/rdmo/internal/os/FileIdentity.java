package io.rdmo.internal.os;

import java.io.IOException;
import java.nio.file.Path;

/**
 * Identifies the file that a path leads to. The identity survives a rename, and differs for a copy.
 *
 * @param device the file system's number, which may change when the file system is mounted again
 * @param birthNanos when the file was created, since 1970, or 0 if the file system does not record birth times
 */
public record FileIdentity(long device, long inode, long birthNanos) {
    public static FileIdentity of(Path file) throws IOException {
        return new FileWatch(file).identity();
    }
}
