package io.rdmo.internal.queue;

import static io.rdmo.internal.memory.Layouts.I32;
import static net.openhft.chronicle.wire.Wires.LENGTH_MASK;
import static net.openhft.chronicle.wire.Wires.META_DATA;
import static net.openhft.chronicle.wire.Wires.NOT_COMPLETE;
import static net.openhft.chronicle.wire.Wires.SPB_HEADER_SIZE;

import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.os.HugePages;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.CommitWord;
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
 * One file of a queue, mapped read-only. The object holds no descriptor, and one thread may create it for another.
 *
 * <p>This class reads Chronicle's excerpts itself: each is a 32-bit header with its length and kind, then its bytes,
 * padded to four. Chronicle's tailer opens files on the caller's thread, unmaps a batch when it moves on, and skips a
 * missing file silently, none of which the engine can accept.
 *
 * <p>A {@link QueueScanner} goes from one 32-bit header to the next. A header starts an excerpt to skip, a {@link
 * Claim} to step into, or a batch. A batch's header is the low half of its commit word, or in version 1 the header of
 * the excerpt that the batch fills.
 */
public final class QueueFile implements AutoCloseable {
    static final int ALIGNMENT = 4;

    /** Stands for the commit word of a batch of version 1, which is closed and has had nothing added. */
    private static final long VERSION_ONE = CommitWord.closed(0);

    public final int number;
    private final long endpoint;
    private final Path path;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment bytes;
    private final ByteBuffer view;
    private final CRC32C crc = new CRC32C();
    private final QueueScanner scanner = new QueueScanner(this);
    private boolean nameIsForced;

    // The batch that the running checksum covers, and the offset that the checksum has reached.
    private int checkedBatch = -1;
    private int checkedEnd;

    @SuppressWarnings("UnusedVariable") // Keeps the compiler from dropping a load.
    private int lastWord;

    /** Maps a file without read-ahead, for a reader that keeps up with the writer. */
    static QueueFile live(Path directory, long endpoint, int number) throws IOException {
        QueueFile file = new QueueFile(directory, endpoint, number);
        HugePages.leaveRoom(file.bytes.address(), file.size());
        return file;
    }

    public QueueFile(Path directory, long endpoint, int number) throws IOException {
        this.endpoint = endpoint;
        this.number = number;
        path = QueueLayout.find(directory, number);
        try {
            bytes = Disk.map(path, QueueLayout.BYTES, MapMode.READ_ONLY, arena);
        } catch (NoSuchFileException e) {
            throw new Damage(path + " is missing");
        }
        view = Disk.unguardedView(bytes);
    }

    /** Returns the file's one scanner, at that offset. */
    public QueueScanner scanFrom(int offset) {
        scanner.moveTo(offset);
        return scanner;
    }

    static int padded(long offset) {
        return (int) (offset + ALIGNMENT - 1) & -ALIGNMENT;
    }

    int size() {
        return (int) bytes.byteSize();
    }

    /** Acquires what the writer published by storing the header. */
    int header(int offset) throws Damage {
        if (offset > size() - SPB_HEADER_SIZE) {
            throw cutShort();
        }
        return Atomics.acquireInt(bytes, offset);
    }

    /** The length in the header of a batch that starts there. */
    int statedLength(int offset) {
        return BatchLayout.length(bytes, offset);
    }

    boolean endsAt(int offset) {
        return offset > size() - SPB_HEADER_SIZE || !isExcerpt(Atomics.acquireInt(bytes, offset));
    }

    /** Whether the batch at that offset still has that commit word. */
    boolean hasWord(int offset, long commit) {
        return offset > size() - CommitWord.BYTES || Atomics.acquireLong(bytes, offset) == commit;
    }

    /** The damage if bytes follow the end of the excerpts, or null. A writer that died there can also leave bytes. */
    @Nullable
    Damage breakAt(int offset) {
        boolean goesOn = offset <= size() - SPB_HEADER_SIZE - Integer.BYTES
                && Atomics.acquireInt(bytes, (long) offset + SPB_HEADER_SIZE) != 0;
        return goesOn || offset == 0 ? damage(offset, "an excerpt has lost its length") : null;
    }

    /** Chronicle's end-of-file mark also has the flag of an incomplete excerpt, so the mark is not an excerpt. */
    static boolean isExcerpt(int header) {
        return header != 0 && (header & NOT_COMPLETE) == 0;
    }

    static boolean isData(int header) {
        return isExcerpt(header) && (header & META_DATA) == 0;
    }

    boolean isBatch(int offset, int header) {
        return CommitWord.isMarked(header) || (isData(header) && !isClaim(offset));
    }

    boolean isClaim(int offset) {
        return offset <= size() - Claim.VERSION - Integer.BYTES
                && bytes.get(I32, (long) offset + Claim.INVERTED_VERSION) == ~version(offset)
                && version(offset) > 1;
    }

    int version(int offset) {
        return bytes.get(I32, (long) offset + Claim.VERSION);
    }

    /** The offset of the next header, given the header of an excerpt that is not a batch. */
    int skip(int offset, int header) throws IOException {
        if (!isData(header)) {
            return afterExcerpt(offset, header);
        }
        requireKnownVersion(offset);
        return Claim.firstBatch(offset);
    }

    /** Throws if a newer rdmo's claim starts at that offset. Such a claim is not damage, and must not be skipped. */
    void requireKnownVersion(int offset) throws IOException {
        if (isClaim(offset) && isData(header(offset)) && version(offset) != BatchLayout.CURRENT_VERSION) {
            throw new IOException(path + " at offset " + offset + ": the batch has format version " + version(offset)
                    + ", and this rdmo reads " + BatchLayout.CURRENT_VERSION);
        }
    }

    private int afterExcerpt(int offset, int header) throws Damage {
        return padded(endOf(offset, (long) SPB_HEADER_SIZE + (header & LENGTH_MASK), header & LENGTH_MASK));
    }

    private int endOf(int offset, long extent, int statedLength) throws Damage {
        if (offset + extent > QueueLayout.BYTES) {
            throw damage(offset, "an excerpt cannot be " + statedLength + " bytes long");
        } else if (offset + extent > size()) {
            throw cutShort();
        }
        return (int) (offset + extent);
    }

    /** Loads a batch's commit word with acquire order, which makes the batch's bytes visible. Verifies no checksum. */
    long commit(int offset) throws Damage {
        if (!CommitWord.isMarked(header(offset))) {
            return VERSION_ONE;
        } else if (offset % CommitWord.BYTES != 0) {
            throw damage(offset, "no batch can start there");
        }
        endOf(offset, BatchLayout.HEADER_BYTES, BatchLayout.HEADER_BYTES);
        return Atomics.acquireLong(bytes, offset);
    }

    /** The offset after a batch's last byte, computed from lengths that may be damaged. */
    int end(int offset, long commit) throws Damage {
        if (commit == VERSION_ONE) {
            return afterExcerpt(offset, header(offset));
        }
        int length = BatchLayout.length(bytes, offset);
        if (!BatchLayout.isPossibleLength(length)) {
            throw damage(offset, "a batch cannot be " + length + " bytes long");
        }
        return endOf(offset, length + CommitWord.addedBytes(commit), length);
    }

    /** The offset of the header that follows a closed batch. */
    int after(int offset, long commit) throws Damage {
        return commit == VERSION_ONE ? end(offset, commit) : Claim.padded(end(offset, commit));
    }

    /** Checks the bytes that the commit word covers. For the batch checked last, reads only the new bytes. */
    void check(int offset, long commit) throws Damage {
        int end = end(offset, commit);
        int from = offset == checkedBatch && end >= checkedEnd ? checkedEnd : -1;
        checkedBatch = -1;
        // The file may have been truncated. A separate load survives that fault, and the checksum would not.
        lastWord = Atomics.acquireInt(bytes, (end - 1) & -ALIGNMENT);
        Faults.surface();
        if (from < 0) {
            crc.reset();
            from = offset + CommitWord.BYTES;
        }
        String fault = commit == VERSION_ONE ? findFaultInVersionOne(offset) : findFault(offset, commit, from, end);
        if (fault != null) {
            throw damage(offset, fault);
        } else if (!CommitWord.isClosed(commit)) {
            checkedBatch = offset;
            checkedEnd = end;
        }
    }

    /** Does what {@link #check} does, unless this process has only just checked the batch. */
    void checkUnlessFresh(int offset, long commit, FreshBatches fresh) throws Damage {
        int salt = CommitWord.salt(endpoint, Position.of(number, offset));
        if (!fresh.take(salt, commit, bytes, offset, end(offset, commit))) {
            check(offset, commit);
        }
    }

    boolean isWhole(int offset, long commit) {
        try {
            endOf(offset, BatchLayout.HEADER_BYTES, BatchLayout.HEADER_BYTES);
            checkAgain(offset, commit);
            return true;
        } catch (Damage damage) {
            return false;
        }
    }

    /** Checks all of a batch, even the bytes that were checked before. */
    void checkAgain(int offset, long commit) throws Damage {
        checkedBatch = -1;
        check(offset, commit);
    }

    private @Nullable String findFault(int offset, long commit, int from, int end) {
        int salt = CommitWord.salt(endpoint, Position.of(number, offset));
        return CommitWord.matches(commit, BatchLayout.checksum(view, from, end, crc), salt)
                ? BatchLayout.findFaultInHeader(bytes, offset, end - offset - CommitWord.addedBytes(commit))
                : BatchLayout.FAILS_CHECKSUM;
    }

    private @Nullable String findFaultInVersionOne(int offset) throws Damage {
        int start = offset + SPB_HEADER_SIZE;
        int length = header(offset);
        if (!BatchLayout.isPossibleLength(length)) {
            return "a batch cannot be " + length + " bytes long";
        }
        int checksum = BatchLayout.checksum(view, start + Integer.BYTES, start + length, crc);
        return bytes.get(I32, start) == checksum && version(offset) == 1
                ? BatchLayout.findFaultInHeader(bytes, start, length)
                : BatchLayout.FAILS_CHECKSUM;
    }

    /** Puts a cursor on the first request of a batch that has been checked as far as that commit word goes. */
    void open(int offset, long commit, BatchCursor cursor) {
        cursor.open(
                bytes, commit == VERSION_ONE ? (long) offset + SPB_HEADER_SIZE : offset, Position.of(number, offset));
        if (CommitWord.addedRequests(commit) != 0) {
            cursor.grow(CommitWord.addedBytes(commit), CommitWord.addedRequests(commit));
        }
    }

    /** The process that wrote the file, as {@code PID@HOST}, unless that record is damaged. */
    public Optional<String> writer() {
        try {
            int offset = 0;
            for (int header = header(offset); isExcerpt(header) && !isData(header); header = header(offset)) {
                int start = offset + SPB_HEADER_SIZE;
                offset = afterExcerpt(offset, header);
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

    /** Returns once the published batches would survive power loss. Forces by path, as the mapping is read-only. */
    void force() throws IOException {
        Disk.force(path);
        if (!nameIsForced) {
            Disk.force(Disk.parent(path));
            Disk.force(Disk.parent(Disk.parent(path)));
            nameIsForced = true;
        }
    }

    @Override
    public void close() {
        arena.close();
    }
}
