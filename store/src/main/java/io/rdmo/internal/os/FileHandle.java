package io.rdmo.internal.os;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The kernel's handle for a file, from {@code name_to_handle_at}. A handle includes the inode's generation, so unlike
 * the inode number it changes when a file is deleted and created again.
 */
public final class FileHandle {
    private static final int AT_SYMLINK_FOLLOW = 0x400;

    // struct file_handle
    private static final int LENGTH = 0;
    private static final int BYTES = 8;
    private static final int MAX_HANDLE_SZ = 128;

    private FileHandle() {}

    /** Returns empty if the file system has no handles (such as ramfs), or a sandbox forbids the call. */
    public static Optional<byte[]> of(Path file) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment handle = arena.allocate(BYTES + MAX_HANDLE_SZ, Long.BYTES);
            handle.set(JAVA_INT, LENGTH, MAX_HANDLE_SZ);
            return Libc.nameToHandle(Libc.path(file, arena), handle, arena.allocate(JAVA_INT), AT_SYMLINK_FOLLOW) == 0
                    ? Optional.of(
                            handle.asSlice(BYTES, handle.get(JAVA_INT, LENGTH)).toArray(JAVA_BYTE))
                    : Optional.empty();
        }
    }
}
