package io.rdmo.internal.queue;

import static net.openhft.chronicle.wire.Wires.LENGTH_MASK;
import static net.openhft.chronicle.wire.Wires.META_DATA;
import static net.openhft.chronicle.wire.Wires.NOT_COMPLETE;
import static net.openhft.chronicle.wire.Wires.SPB_HEADER_SIZE;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.os.HugePages;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Request;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One file of a queue, mapped read-only. It holds no descriptor, and one thread may map it for another.
 *
 * <p>It reads Chronicle's excerpts itself: each is a 32-bit header with its length and kind, then its bytes, padded to
 * four. Chronicle's tailer opens files on the caller's thread, unmaps a batch when it moves on, and skips a missing
 * file in silence, and the engine can have none of that.
 */
final class QueueFile {
    static final int ALIGNMENT = 4;

    final int number;
    private final Path path;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment bytes;
    private final ByteBuffer view;
    private final CRC32C crc = new CRC32C();
    private boolean nameIsForced;

    @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping a load.
    private int lastWord;

    /** For a reader that keeps up with the writer. */
    static QueueFile live(Path directory, int number) throws IOException {
        QueueFile file = new QueueFile(directory, number);
        HugePages.leaveRoom(file.bytes.address(), file.size());
        return file;
    }

    QueueFile(Path directory, int number) throws IOException {
        this.number = number;
        path = QueueFiles.find(directory, number);
        try {
            bytes = Disk.map(path, QueueFiles.BYTES, MapMode.READ_ONLY, arena);
        } catch (NoSuchFileException e) {
            throw new Damage(path + " is missing");
        }
        view = Disk.unguardedView(bytes);
    }

    static int padded(long offset) {
        return (int) (offset + ALIGNMENT - 1) & -ALIGNMENT;
    }

    int size() {
        return (int) bytes.byteSize();
    }

    /** Acquires what the writer published by storing the header, which is the whole excerpt. */
    int header(int offset) throws Damage {
        if (offset > size() - SPB_HEADER_SIZE) {
            throw cutShort();
        }
        return Atomics.acquireInt(bytes, offset);
    }

    boolean endsAt(int offset) {
        return offset > size() - SPB_HEADER_SIZE || !isExcerpt(Atomics.acquireInt(bytes, offset));
    }

    /** Where excerpts end though bytes go on, a header is damaged, unless a writer died there. */
    @Nullable
    Damage breakAt(int offset) {
        boolean goesOn = offset <= size() - SPB_HEADER_SIZE - Integer.BYTES
                && Atomics.acquireInt(bytes, (long) offset + SPB_HEADER_SIZE) != 0;
        return goesOn || offset == 0 ? damage(offset, "an excerpt has lost its length") : null;
    }

    /** Chronicle's mark for the end of a file has the flag of an incomplete excerpt too. */
    static boolean isExcerpt(int header) {
        return header != 0 && (header & NOT_COMPLETE) == 0;
    }

    static boolean isBatch(int header) {
        return isExcerpt(header) && (header & META_DATA) == 0;
    }

    /** The offset after an excerpt. */
    int after(int offset, int header) throws Damage {
        long end = (long) offset + SPB_HEADER_SIZE + (header & LENGTH_MASK);
        if (end > QueueFiles.BYTES) {
            throw damage(offset, "an excerpt cannot be " + (header & LENGTH_MASK) + " bytes long");
        }
        if (end > size()) {
            throw cutShort();
        }
        return padded(end);
    }

    /** Whether a batch may start there: far cheaper than {@link #check}, and seldom wrong. */
    boolean looksLikeBatch(int offset) throws Damage {
        int header = header(offset);
        return isBatch(header)
                && header <= size() - offset - SPB_HEADER_SIZE
                && BatchLayout.claimsLength(bytes, offset + SPB_HEADER_SIZE, header);
    }

    /** Checks a batch that ends inside the file. */
    void check(int offset, int header) throws IOException {
        int start = offset + SPB_HEADER_SIZE;
        // The file may have been cut since it was mapped, and only a load of its own survives that.
        lastWord = Atomics.acquireInt(bytes, (start + header - 1) & -ALIGNMENT);
        Faults.surface();
        String fault = BatchLayout.findFault(bytes, view, start, header, crc);
        if (fault != null) {
            throw BatchLayout.isOfAnotherVersion(bytes, view, start, header, crc)
                    ? new IOException(path + " at offset " + offset + ": " + fault)
                    : damage(offset, fault);
        }
    }

    void open(int offset, Request cursor) {
        cursor.open(bytes, (long) offset + SPB_HEADER_SIZE, Position.of(number, offset));
    }

    /** The process that wrote the file, as {@code PID@HOST}, unless that record is damaged. */
    Optional<String> writer() {
        try {
            int offset = 0;
            for (int header = header(offset); isExcerpt(header) && !isBatch(header); header = header(offset)) {
                int start = offset + SPB_HEADER_SIZE;
                offset = after(offset, header);
                Optional<String> writer = WriterRecord.read(bytes.asSlice(start, header & LENGTH_MASK));
                if (writer.isPresent()) {
                    return writer;
                }
            }
            return Optional.empty();
        } catch (Damage damage) {
            return Optional.empty();
        }
    }

    private Damage cutShort() {
        return new Damage(path + " is damaged: it has been cut to " + size() + " bytes");
    }

    Damage damage(int offset, String fault) {
        return new Damage(path + " is damaged at offset " + offset + ": " + fault);
    }

    /** Returns once what its writer has published would survive power loss. A read-only mapping cannot be forced. */
    void force() throws IOException {
        Disk.force(path);
        if (!nameIsForced) {
            Disk.force(Disk.parent(path));
            Disk.force(Disk.parent(Disk.parent(path)));
            nameIsForced = true;
        }
    }

    void unmap() {
        arena.close();
    }
}
