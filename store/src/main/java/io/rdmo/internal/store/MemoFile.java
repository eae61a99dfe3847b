package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.os.FileIdentity;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;

/**
 * The bytes that an endpoint's writer keeps for its next writer. The file is trusted only while it has every store that
 * was made to it, and the queue has every request. So the counters are marked on disk before a writer uses the file,
 * a worker that stops cleanly forces both and removes the mark, and a mark that outlives its boot ends the memo.
 *
 * <pre>
 *  0  the header of {@link Format}
 * 16  u64 the file's inode
 * 24  u64 the file's time of birth
 * 32  zeros
 * 64  the writer's bytes
 * </pre>
 */
public final class MemoFile implements AutoCloseable {
    public static final int MAX_BYTES = 16 << 20;

    private static final Format FORMAT = new Format("memo", "RDMOMEMO", 1);
    private static final int INODE = 16;
    private static final int BIRTH = 24;
    private static final int HEADER_BYTES = 64;

    private final Counters counters;
    private final Arena arena;
    private final MemorySegment file;

    @SuppressWarnings("MustBeClosedChecker") // Closing the file closes the arena.
    private MemoFile(Path path, Counters counters, int bytes) throws IOException {
        this.counters = counters;
        arena = Arena.ofShared();
        try {
            file = Disk.map(path, HEADER_BYTES + bytes, MapMode.READ_WRITE, arena);
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
    }

    /**
     * For the endpoint's writer, once it has repaired the counters: maps the memo, which is made anew unless it has that
     * size and is no copy.
     */
    public static MemoFile open(EndpointStore endpoint, Counters counters, int bytes) throws IOException {
        counters.setUnforcedMemo(true);
        counters.force();
        Path path = endpoint.memo();
        if (!isTrusted(path, counters, bytes)) {
            // Every byte is written, so that no store to the mapping can meet a full disk.
            FileCreator.UNFORCED.replace(path, FORMAT.blank(HEADER_BYTES + bytes));
        }
        FileIdentity identity = FileIdentity.of(path);
        MemoFile memo = new MemoFile(path, counters, bytes);
        memo.file.set(I64, INODE, identity.inode());
        memo.file.set(I64, BIRTH, identity.birthNanos());
        return memo;
    }

    private static boolean isTrusted(Path path, Counters counters, int bytes) throws IOException {
        if (!Files.isRegularFile(path) || Files.size(path) != HEADER_BYTES + bytes) {
            return false;
        }
        FileIdentity identity = FileIdentity.of(path);
        try (MemoFile memo = new MemoFile(path, counters, bytes)) {
            return FORMAT.matches(memo.file)
                    && memo.file.get(I64, INODE) == identity.inode()
                    && memo.file.get(I64, BIRTH) == identity.birthNanos();
        }
    }

    /** For when the memo would no longer describe the queue. Power loss must not bring the file back. */
    public static void remove(EndpointStore endpoint) throws IOException {
        if (Files.deleteIfExists(endpoint.memo())) {
            Disk.force(Disk.parent(endpoint.memo()));
        }
    }

    /**
     * For recovery after a reboot or in a copy, where the queue now ends at that checkpoint.
     *
     * @param isShort whether the queue lacks requests that the counters had, as damage can cause after a clean stop too
     */
    public static void recover(EndpointStore endpoint, Counters counters, long checkpoint, boolean isShort)
            throws IOException {
        if (isShort || counters.hasUnforcedMemo() || endpoint.isCopy(counters)) {
            remove(endpoint);
            counters.notePossibleLoss(checkpoint);
            counters.setUnforcedMemo(false);
        }
    }

    /** For a worker that stops: forces an endpoint whose writer has left a memo, so that a reboot takes nothing. */
    public static void force(EndpointStore endpoint) throws IOException {
        Counters counters;
        try {
            counters = endpoint.confinedCounters();
        } catch (IOException haltedOrGone) {
            return;
        }
        try (counters) {
            if (counters.hasUnforcedMemo() && endpoint.agreesWithQueue(counters)) {
                endpoint.whileIdle(() -> {
                    endpoint.force();
                    counters.setUnforcedMemo(false);
                    counters.force();
                });
            }
        }
    }

    public OptionalLong possibleLoss() {
        return counters.possibleLoss();
    }

    public void forgetPossibleLoss() {
        counters.forgetPossibleLoss();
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
