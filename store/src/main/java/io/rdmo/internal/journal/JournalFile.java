package io.rdmo.internal.journal;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rdmo.internal.engine.GroupRecord;
import io.rdmo.internal.engine.Journal;
import io.rdmo.internal.memory.Atomics;
import io.rdmo.internal.memory.Faults;
import io.rdmo.internal.os.CoarseClock;
import io.rdmo.internal.os.Prefaulter;
import io.rdmo.internal.os.Writeback;
import io.rdmo.internal.store.CheckedWords;
import io.rdmo.internal.store.Damage;
import io.rdmo.internal.store.Disk;
import io.rdmo.internal.store.FileCreator;
import io.rdmo.internal.store.Format;
import io.rdmo.internal.store.Position;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * One mapped file of a journal. One thread uses it at a time.
 *
 * <pre>
 *  0  header
 * 16  weight, as a cell of {@link CheckedWords}: the disk space that the file's entries and their batches take
 * 64  entries that each start on a multiple of 8, then a length of zero
 * </pre>
 *
 * An entry:
 *
 * <pre>
 *  0  u32 length of the group's record, stored last
 *  4  u32 all ones once the group is wholly in memory, and zero before; the majority of its bits decides
 *  8  u32 CRC32C of the rest of the entry
 * 12  u32 the number of its file, so that the stale entries in a reused file are ignored
 * 16  u64 time, in milliseconds since 1970
 * 24  the record
 * </pre>
 *
 * In version 1 the weight is a plain u64, an entry is marked with 1, and its file number is 0. Such a file takes no
 * more entries.
 */
public final class JournalFile implements AutoCloseable {
    static final int BYTES = 16 << 20;

    private static final Format FORMAT = new Format("journal", "RDMOJRNL", 2);
    private static final Format VERSION_ONE = FORMAT.inVersion(1);
    private static final int WEIGHT = 16;
    private static final int WEIGHT_END = 32;
    public static final int FIRST_ENTRY = 64;

    private static final int LENGTH = 0;
    private static final int PUBLISHED = 4;
    private static final int CRC = 8;
    private static final int CHECKED = 12;
    private static final int TIME = 16;
    private static final int RECORD = 24;
    private static final int NONE = 0;

    /** A time in 2004. Few words of a record are this large, so a larger word is probably an entry's time. */
    private static final long EARLIEST_MILLIS = 1L << 40;

    final int number;
    private final Path path;
    private final Prefaulter prefaulter;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment bytes;
    private final ByteBuffer view;
    private final CheckedWords words;
    private final boolean isVersionOne;
    private final CRC32C crc = new CRC32C();
    private final CoarseClock clock = new CoarseClock();
    private int newest = NONE;
    private int end = FIRST_ENTRY;

    /** The newest entry at the time of the last force. Its published mark may have changed since. */
    private int forcedNewest = NONE;

    private @Nullable Writeback writeback;
    private long weight;

    /**
     * Opens the file for appending after its last whole entry.
     *
     * @param known the offset of an entry that must be whole, or 0
     * @param isForced whether each entry will be forced
     */
    public JournalFile(Path path, int number, int known, boolean isForced) throws IOException {
        prefaulter = new Prefaulter(isForced);
        this.path = path;
        this.number = number;
        try {
            bytes = map(path, BYTES, MapMode.READ_WRITE, arena);
            view = Disk.unguardedView(bytes);
            words = new CheckedWords(path, bytes);
            isVersionOne = VERSION_ONE.matches(bytes);
            end = known == 0 ? FIRST_ENTRY : known;
            if (known != 0 && !isWhole(known)) {
                throw new Damage(path + " is damaged: the entry at offset " + known + " is torn");
            }
            for (; isWhole(end); end = after(end, length(end))) {
                newest = end;
            }
            weight = readWeightOrReset();
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
        prefaulter.follow(path, bytes.address(), BYTES, end);
    }

    /** Opens a file only to read entries by offset. A worker may be writing the file, and it may be truncated. */
    public JournalFile(Path path, int number) throws IOException {
        prefaulter = new Prefaulter(false);
        this.path = path;
        this.number = number;
        try {
            bytes = Disk.map(path, BYTES, MapMode.READ_ONLY, arena);
            checkHeader(path, bytes);
        } catch (IOException | RuntimeException e) {
            arena.close();
            throw e;
        }
        view = Disk.unguardedView(bytes);
        words = new CheckedWords(path, bytes);
        isVersionOne = VERSION_ONE.matches(bytes);
    }

    private static MemorySegment map(Path path, int size, MapMode mode, Arena arena) throws IOException {
        MemorySegment bytes = Disk.map(path, size, mode, arena);
        checkHeader(path, bytes);
        Format.requireSize(path, bytes, size);
        return bytes;
    }

    private static void checkHeader(Path path, MemorySegment bytes) throws IOException {
        if (!VERSION_ONE.matches(bytes)) {
            FORMAT.correct(path, bytes);
        }
    }

    /** Creates an empty journal file, replacing any file at that path. */
    static JournalFile make(Path path, int number, boolean isForced) throws IOException {
        Files.deleteIfExists(path);
        FileCreator.UNFORCED.file(path, blankStart(path), BYTES);
        return new JournalFile(path, number, 0, isForced);
    }

    static byte[] blankStart(Path path) {
        byte[] start = FORMAT.blank(FIRST_ENTRY);
        new CheckedWords(path, MemorySegment.ofArray(start)).clear(WEIGHT, WEIGHT_END);
        return start;
    }

    /** A file of version 1 cannot be reused, because its entries do not hold their file's number. */
    static boolean isReusable(Path path) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            return FORMAT.matches(Disk.map(path, FIRST_ENTRY, MapMode.READ_ONLY, arena));
        }
    }

    /** Reads the weight of a file that another thread may be writing. */
    public static long weigh(Path path) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            return readWeight(path, map(path, FIRST_ENTRY, MapMode.READ_ONLY, arena));
        }
    }

    private static long readWeight(Path path, MemorySegment bytes) throws Damage {
        if (VERSION_ONE.matches(bytes)) {
            return bytes.get(I64, WEIGHT);
        }
        CheckedWords words = new CheckedWords(path, bytes);
        words.verify(WEIGHT, WEIGHT_END);
        return words.get(WEIGHT);
    }

    /** A weight that is too small only keeps history for longer, so a damaged weight is reset to zero. */
    private long readWeightOrReset() {
        try {
            return readWeight(path, bytes);
        } catch (Damage lost) {
            words.clear(WEIGHT, WEIGHT_END);
            return 0;
        }
    }

    /** Passes each endpoint of each entry to the visitor, in order, up to the first entry that is not whole. */
    public static void visitEndpoints(Path path, int number, GroupRecord.EndpointVisitor visitor) throws IOException {
        try (JournalFile file = new JournalFile(path, number)) {
            for (int entry = FIRST_ENTRY; file.isWhole(entry); entry = after(entry, file.length(entry))) {
                GroupRecord.visitEndpoints(file.bytes, (long) entry + RECORD, file.length(entry), visitor);
            }
        }
    }

    public boolean isWhole(int entry) {
        return claimedEnd(entry) != NONE
                && namesThisFile(entry)
                && bytes.get(I32, (long) entry + CRC) == checksum(entry, length(entry));
    }

    /** The offset after the entry, judged by its length field alone, or 0 if that length is impossible. */
    public int claimedEnd(int entry) {
        int length = canStart(entry) ? length(entry) : 0;
        return length > 0 && fits(entry, length) ? after(entry, length) : NONE;
    }

    /** Whether the entries end cleanly at that offset, as opposed to breaking off at damage. */
    boolean endsAt(int entry) {
        return bytes.byteSize() == BYTES && (!canStart(entry) || (length(entry) == 0 && !hasHeader(entry)));
    }

    /** Whether a published entry's header is there. An entry that a dying worker left half written has no mark. */
    private boolean hasHeader(int entry) {
        return bytes.get(I32, (long) entry + PUBLISHED) == publishedMark()
                && namesThisFile(entry)
                && timeMillis(entry) > EARLIEST_MILLIS;
    }

    private boolean namesThisFile(int entry) {
        return bytes.get(I32, (long) entry + CHECKED) == (isVersionOne ? 0 : number);
    }

    private boolean canStart(int entry) {
        return entry >= FIRST_ENTRY && entry % Long.BYTES == 0 && fits(entry, 0);
    }

    /** A view of a whole entry's record. */
    public MemorySegment record(int entry) {
        return bytes.asSlice((long) entry + RECORD, length(entry));
    }

    long timeMillis(int entry) {
        return bytes.get(I64, (long) entry + TIME);
    }

    boolean isPublished(int entry) {
        int mark = Atomics.acquireInt(bytes, (long) entry + PUBLISHED);
        return isVersionOne ? mark != 0 : Integer.bitCount(mark) > Integer.SIZE / 2;
    }

    private int publishedMark() {
        return isVersionOne ? 1 : ~0;
    }

    public Journal.@Nullable Last last() {
        if (newest == NONE) {
            return null;
        }
        return new Journal.Last(MemorySegment.ofArray(record(newest).toArray(JAVA_BYTE)), isPublished());
    }

    /** Copies of the records from that entry to the newest. */
    List<MemorySegment> recordsFrom(int first) throws Damage {
        List<MemorySegment> records = new ArrayList<>();
        for (int entry = first; entry <= newest; entry = claimedEnd(entry)) {
            if (!isWhole(entry)) {
                throw new Damage(path + " is damaged: the entry at offset " + entry + " is torn");
            }
            records.add(MemorySegment.ofArray(record(entry).toArray(JAVA_BYTE)));
        }
        return records;
    }

    /** Erases the newest entry permanently. The caller must then reopen the file. */
    public void eraseNewest() {
        MemorySegment entry = bytes.asSlice(newest, (long) end - newest);
        Atomics.releaseInt(entry, LENGTH, 0);
        entry.fill((byte) 0).force();
    }

    boolean isEmpty() {
        return newest == NONE;
    }

    boolean isPublished() {
        return isPublished(newest);
    }

    public long newestPosition() {
        return Position.of(number, newest);
    }

    long weight() {
        return weight;
    }

    void addWeight(long more) {
        weight += more;
        if (isVersionOne) {
            Atomics.releaseLong(bytes, WEIGHT, weight);
        } else {
            words.set(WEIGHT, weight);
        }
    }

    int end() {
        return end;
    }

    /** Allocates disk and pages for entries up to that offset, so that the writer need not. */
    void prepare(int expectedEnd) {
        try {
            prefaulter.reachInSteps(expectedEnd);
        } catch (IOException metByTheWriterIfItLasts) {
            return;
        }
    }

    boolean isHalfFull() {
        return end > BYTES / 2;
    }

    boolean fits(int length) {
        return !isVersionOne && fits(end, length);
    }

    private boolean fits(int entry, int length) {
        return (long) entry + RECORD + length + 2 * Long.BYTES <= bytes.byteSize();
    }

    /** Appends an entry. The caller has checked that the record {@link #fits(int) fits}. */
    void append(MemorySegment record, int length) throws IOException {
        long at = end;
        int next = after(end, length);
        prefaulter.reach((long) next + Integer.BYTES);
        // A worker that died in the middle of a longer entry has left its bytes here.
        bytes.set(I32, (long) next + LENGTH, 0);
        bytes.set(I32, at + PUBLISHED, 0);
        bytes.set(I32, at + CHECKED, number);
        bytes.set(I64, at + TIME, clock.millis());
        MemorySegment.copy(record, 0, bytes, at + RECORD, length);
        Faults.surface();
        bytes.set(I32, at + CRC, checksum(end, length));
        // Publishes the entry to the next worker, and to any process that follows the journal.
        Atomics.releaseInt(bytes, at + LENGTH, length);
        addWeight((long) next - end);
        newest = end;
        end = next;
    }

    void markPublished() {
        Atomics.releaseInt(bytes, (long) newest + PUBLISHED, publishedMark());
    }

    /** Starts to write what the next {@link #force} will wait for. */
    void startForce() {
        if (writeback == null) {
            writeback = new Writeback(path);
        }
        writeback.startFrom(forcedNewest);
    }

    /** Returns once the file's entries and their published marks would survive power loss. */
    void force() throws IOException {
        if (forcedNewest == NONE) {
            bytes.force();
            Disk.force(Disk.parent(path));
        } else {
            // Include the blank pages prepared ahead, so that the blocks of future entries are already on disk.
            bytes.asSlice(forcedNewest).force();
        }
        forcedNewest = newest;
    }

    /** Frees the disk space that was allocated beyond the last entry, and unmaps the file. */
    void finish() {
        prefaulter.stop((long) end + Long.BYTES);
        close();
    }

    @Override
    public void close() {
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
