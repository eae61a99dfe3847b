package io.rdmo.internal.worker;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.os.Populator;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Format;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One mapped file of a journal: a header, then entries that each start on a multiple of 8, then a length of zero. One
 * thread uses it at a time.
 *
 * <pre>
 *  0  u32 length of the group's record, stored last
 *  4  u32 1 once the group is wholly in memory
 *  8  u32 CRC32C of the rest of the entry
 * 12  u32 zero
 * 16  u64 time, in milliseconds since 1970
 * 24  the record
 * </pre>
 */
final class JournalFile {
    static final int BYTES = 16 << 20;

    private static final Format FORMAT = new Format("journal", "RDMOJRNL", 1);
    private static final int LENGTH = 0;
    private static final int PUBLISHED = 4;
    private static final int CRC = 8;
    private static final int CHECKED = 12;
    private static final int TIME = 16;
    private static final int RECORD = 24;
    private static final int NONE = 0;

    private final Path path;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment bytes;
    private final ByteBuffer view;
    private final CRC32C crc = new CRC32C();
    private final CoarseClock clock = new CoarseClock();
    private int newest = NONE;
    private int end = Format.HEADER_BYTES;

    /** Opens the file at its end, making it if need be. */
    JournalFile(Path path) throws IOException {
        this.path = path;
        try {
            Disk.makeFile(path, FORMAT.blank(Format.HEADER_BYTES), BYTES);
            bytes = FORMAT.map(path, BYTES, MapMode.READ_WRITE, arena);
            view = Disk.unguardedView(bytes);
            findEnd();
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
    }

    private void findEnd() throws IOException {
        for (int length = length(end); length != 0; length = length(end)) {
            if (length < 0 || !fits(length)) {
                throw new IOException(path + " is damaged: the entry at offset " + end + " has an impossible length");
            }
            newest = end;
            end = after(end, length);
        }
        if (newest != NONE && bytes.get(I32, (long) newest + CRC) != checksum(newest, length(newest))) {
            throw new IOException(path + " is damaged: the entry at offset " + newest + " fails its checksum");
        }
    }

    /** A copy of the newest entry, if there is one. */
    Journal.@Nullable Last last() {
        if (newest == NONE) {
            return null;
        }
        MemorySegment copy = MemorySegment.ofArray(new byte[length(newest)]);
        MemorySegment.copy(bytes, (long) newest + RECORD, copy, 0, copy.byteSize());
        return new Journal.Last(copy, bytes.get(I32, (long) newest + PUBLISHED) != 0);
    }

    boolean isEmpty() {
        return newest == NONE;
    }

    boolean isHalfFull() {
        return end > BYTES / 2;
    }

    boolean fits(int length) {
        return (long) end + RECORD + length + 2 * Long.BYTES <= BYTES;
    }

    void handTo(Populator populator) {
        populator.follow(path, bytes.address(), BYTES, end);
    }

    /** Adds an entry that fits. The populator must have been handed this file. */
    void append(MemorySegment record, int length, Populator populator) throws IOException {
        long at = end;
        int next = after(end, length);
        populator.reach((long) next + Integer.BYTES);
        // A worker that died in the middle of a longer entry has left its bytes here.
        bytes.set(I32, (long) next + LENGTH, 0);
        bytes.set(I32, at + PUBLISHED, 0);
        bytes.set(I32, at + CHECKED, 0);
        bytes.set(I64, at + TIME, clock.millis());
        MemorySegment.copy(record, 0, bytes, at + RECORD, length);
        bytes.set(I32, at + CRC, checksum(end, length));
        // Publishes the entry to the next worker, and to any process that follows the journal.
        Atomics.releaseInt(bytes, at + LENGTH, length);
        newest = end;
        end = next;
    }

    void markPublished() {
        Atomics.releaseInt(bytes, (long) newest + PUBLISHED, 1);
    }

    void unmap() {
        arena.close();
    }

    private int length(int entry) {
        return Atomics.acquireInt(bytes, (long) entry + LENGTH);
    }

    private static int after(int entry, int length) {
        return (entry + RECORD + length + 7) & ~7;
    }

    private int checksum(int entry, int length) {
        crc.reset();
        crc.update(view.clear().limit(entry + RECORD + length).position(entry + CHECKED));
        return (int) crc.getValue();
    }
}
