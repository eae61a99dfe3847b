package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.os.FileIdentity;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The bytes that an endpoint's writer keeps for its next writer. The file is never forced, so it is trusted only in the
 * boot and the inode in which it was made, where it has every store that was made to it.
 *
 * <pre>
 *  0  the header of {@link Format}
 * 16  u64 the boot
 * 24  u64 the file's inode
 * 32  u64 the file's time of birth
 * 40  zeros
 * 64  the writer's bytes
 * </pre>
 */
public final class MemoFile implements AutoCloseable {
    public static final int MAX_BYTES = 16 << 20;

    private static final Format FORMAT = new Format("memo", "RDMOMEMO", 1);
    private static final int BOOT = 16;
    private static final int INODE = 24;
    private static final int BIRTH = 32;
    private static final int HEADER_BYTES = 64;

    private final Arena arena;
    private final MemorySegment file;

    @SuppressWarnings("MustBeClosedChecker") // Closing the file closes the arena.
    private MemoFile(Path path, int bytes) throws IOException {
        arena = Arena.ofShared();
        try {
            file = Disk.map(path, HEADER_BYTES + bytes, MapMode.READ_WRITE, arena);
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
    }

    /** For the endpoint's writer: maps the memo, which is made anew unless it has that size and can be trusted. */
    public static MemoFile open(EndpointStore endpoint, int bytes) throws IOException {
        Path path = endpoint.memo();
        if (!isTrusted(endpoint, bytes)) {
            // Every byte is written, so that no store to the mapping can meet a full disk.
            FileCreator.UNFORCED.replace(path, FORMAT.blank(HEADER_BYTES + bytes));
        }
        long boot = endpoint.target().boot();
        FileIdentity identity = FileIdentity.of(path);
        MemoFile memo = new MemoFile(path, bytes);
        memo.file.set(I64, BOOT, boot);
        memo.file.set(I64, INODE, identity.inode());
        memo.file.set(I64, BIRTH, identity.birthNanos());
        return memo;
    }

    private static boolean isTrusted(EndpointStore endpoint, int bytes) throws IOException {
        Path path = endpoint.memo();
        if (!Files.isRegularFile(path) || Files.size(path) != HEADER_BYTES + bytes) {
            return false;
        }
        FileIdentity identity = FileIdentity.of(path);
        try (MemoFile memo = new MemoFile(path, bytes)) {
            return FORMAT.matches(memo.file)
                    && endpoint.target().isThisBoot(memo.file.get(I64, BOOT))
                    && memo.file.get(I64, INODE) == identity.inode()
                    && memo.file.get(I64, BIRTH) == identity.birthNanos();
        }
    }

    /** For a writer that does not keep the memo, which would then no longer describe the queue. */
    public static void remove(EndpointStore endpoint) throws IOException {
        Files.deleteIfExists(endpoint.memo());
    }

    /** The writer's bytes. */
    public MemorySegment bytes() {
        return file.asSlice(HEADER_BYTES);
    }

    @Override
    public void close() {
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }
}
