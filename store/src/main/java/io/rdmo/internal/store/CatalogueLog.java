package io.rdmo.internal.store;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The file behind a {@link Catalogue}: a snapshot, then a {@link CatalogueEntry} for each region created, grown or
 * dropped since. The control file has the catalogue's <em>length</em>, which grows by the bytes of each entry and says which
 * entries are committed, so a writer that dies leaves no trace. Compaction replaces the file in one step, and leaves
 * the length as it is.
 *
 * <p>Once an entry is committed, a <em>seal</em> is written after it, which the next entry overwrites. An entry
 * followed by a seal or by another entry is thus committed, even if the control file is older than the entry.
 *
 * <pre>
 *  0  header
 * 16  u32 CRC32C of bytes 20 to 55
 * 20  u32 newest generation ever used
 * 24  u64 the catalogue's length at the snapshot
 * 32  u64 bytes of the snapshot
 * 40  u64 position of the journal's newest entry at the snapshot
 * 48  u32 newest generation that a request may have named by then
 * 52  u32 newest generation that compaction has left out, or 0
 * 56  the snapshot's entries; later entries; the seal, which is the length as a u64 with its bits inverted;
 *     zeros, which reserve disk for the entry that drops each live region
 * </pre>
 *
 * <p>Version 1 has no snapshot, and its entries start at offset 16.
 */
final class CatalogueLog {
    static final int SNAPSHOT_OFFSET = 56;

    private static final Format FORMAT = new Format("catalogue", "RDMOCATL", 2);
    private static final String WAY_OUT = "put back an undamaged copy, " + Control.WAY_OUT;

    record Snapshot(int newestGeneration, long length, long journalPosition, int newestNamed, int newestLeftOut) {
        static final Snapshot EMPTY = new Snapshot(0, Format.HEADER_BYTES, 0, 0, 0);
    }

    /**
     * A reader's place in the log.
     *
     * @param offset the file offset of the first entry beyond {@code length}
     */
    record Cursor(Snapshot snapshot, long length, long offset) {
        Cursor plus(long bytes) {
            return new Cursor(snapshot, length + bytes, offset + bytes);
        }
    }

    /** @param restated the snapshot's entries, or null if the reader already has them */
    record News(@Nullable List<CatalogueEntry> restated, List<CatalogueEntry> appended, Cursor end) {}

    private final Path file;
    private final Path target;

    CatalogueLog(Path target) {
        file = target.resolve("catalogue");
        this.target = target;
    }

    void make() throws IOException {
        FileCreator.FORCED.directory(target.resolve(CatalogueEntry.REGIONS));
        FileCreator.FORCED.file(file, header(Snapshot.EMPTY, 0), SNAPSHOT_OFFSET);
    }

    /** The path of a region's file, unless the user chose a file. */
    Path ownFile(String name, int generation) {
        return target.resolve(CatalogueEntry.ownFile(name, generation));
    }

    /** Reads from a cursor (or the start) up to a length from the control file, plus any entries committed since. */
    News read(@Nullable Cursor from, long length) throws IOException {
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            Cursor afterSnapshot = readHeader(in);
            List<CatalogueEntry> restated = null;
            if (from == null || !from.snapshot.equals(afterSnapshot.snapshot)) {
                from = afterSnapshot;
                restated = readEntries(in, Math.min(SNAPSHOT_OFFSET, from.offset), from.offset);
            }
            Cursor end = skipCounted(in, from.plus(Math.max(length, from.snapshot.length) - from.length));
            return new News(restated, readEntries(in, from.offset, end.offset), end);
        } catch (FileNotFoundException e) {
            throw Files.notExists(file) ? new Damage(new Damage(file + " is missing"), WAY_OUT) : e;
        } catch (Damage damage) {
            throw new Damage(damage, WAY_OUT);
        }
    }

    /** Moves past the entries that the file itself shows to be committed, by a seal or a later entry. */
    private static Cursor skipCounted(RandomAccessFile in, Cursor start) throws IOException {
        Cursor counted = start;
        Cursor next = start;
        for (int bytes; (bytes = wholeEntryBytes(in, next.offset)) > 0; next = next.plus(bytes)) {
            counted = next;
        }
        return Arrays.equals(readUpTo(in, next.offset, Long.BYTES), sealOf(next)) ? next : counted;
    }

    /** The size of the entry at that offset, or 0 if no whole one is there. */
    private static int wholeEntryBytes(RandomAccessFile in, long offset) throws IOException {
        int claimed = CatalogueEntry.claimedBytes(readUpTo(in, offset, CatalogueEntry.FIXED_BYTES), 0);
        return CatalogueEntry.isWhole(readUpTo(in, offset, claimed), 0) ? claimed : 0;
    }

    private static byte[] readUpTo(RandomAccessFile in, long offset, int most) throws IOException {
        if (offset < 0 || offset >= in.length()) {
            return new byte[0];
        }
        byte[] bytes = new byte[most];
        in.seek(offset);
        return Arrays.copyOf(bytes, Math.max(0, in.read(bytes)));
    }

    private static byte[] sealOf(Cursor end) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(~end.length)
                .array();
    }

    private Cursor readHeader(RandomAccessFile in) throws IOException {
        byte[] header = new byte[SNAPSHOT_OFFSET];
        int read = Math.max(0, in.read(header));
        MemorySegment start = MemorySegment.ofArray(header).asSlice(0, read);
        if (FORMAT.inVersion(1).matches(start)) {
            return new Cursor(Snapshot.EMPTY, Format.HEADER_BYTES, Format.HEADER_BYTES);
        }
        FORMAT.correct(file, start);
        ByteBuffer fields = fieldsOf(header);
        int checksum = fields.getInt();
        int newestGeneration = fields.getInt();
        long length = fields.getLong();
        long bytes = fields.getLong();
        if (checksum != CatalogueEntry.checksum(fields) || newestGeneration < 0 || length < 0 || bytes < 0) {
            throw new Damage(file + " is damaged: its header fails its checksum");
        }
        Snapshot snapshot = new Snapshot(newestGeneration, length, fields.getLong(), fields.getInt(), fields.getInt());
        return new Cursor(snapshot, length, SNAPSHOT_OFFSET + bytes);
    }

    private List<CatalogueEntry> readEntries(RandomAccessFile in, long start, long end) throws IOException {
        if (start < 0 || end < start || end > in.length() || end - start > Integer.MAX_VALUE) {
            throw new Damage(file + " is damaged: it has " + in.length() + " bytes, and should have " + end);
        }
        byte[] bytes = new byte[(int) (end - start)];
        in.seek(start);
        in.readFully(bytes);
        return CatalogueEntry.parse(bytes, target, file, start);
    }

    /**
     * Writes an entry, and returns the cursor after the entry.
     *
     * @param spareBytes how much disk to reserve after the entry
     */
    Cursor append(Cursor end, CatalogueEntry entry, int spareBytes) throws IOException {
        byte[] bytes = entry.bytes();
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.seek(end.offset);
            out.write(bytes);
            long missing = out.getFilePointer() + spareBytes - out.length();
            if (missing > 0) {
                out.seek(out.length());
                out.write(new byte[(int) missing]);
            }
            out.getFD().sync();
        }
        return end.plus(bytes.length);
    }

    /** Writes the seal. Call this once the control file has the cursor's length on disk. */
    void seal(Cursor end) {
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.seek(end.offset);
            out.write(sealOf(end));
        } catch (IOException diskIsFull) {
            // The entry is committed even without a seal, so the caller must not see a failure.
        }
    }

    /** Replaces the file with one that has only that snapshot. Readers that have the old file open are unaffected. */
    void replace(Snapshot snapshot, List<CatalogueEntry> entries) throws IOException {
        byte[] bytes = CatalogueEntry.bytesOf(entries);
        int spareBytes = entries.stream()
                .filter(entry -> !entry.dropped())
                .mapToInt(entry -> entry.bytes().length)
                .sum();
        FileCreator.FORCED.replace(
                file,
                ByteBuffer.allocate(SNAPSHOT_OFFSET + bytes.length + spareBytes)
                        .put(header(snapshot, bytes.length))
                        .put(bytes)
                        .array());
    }

    private static byte[] header(Snapshot snapshot, long snapshotBytes) {
        byte[] header = FORMAT.blank(SNAPSHOT_OFFSET);
        ByteBuffer fields = fieldsOf(header)
                .putInt(0)
                .putInt(snapshot.newestGeneration)
                .putLong(snapshot.length)
                .putLong(snapshotBytes)
                .putLong(snapshot.journalPosition)
                .putInt(snapshot.newestNamed)
                .putInt(snapshot.newestLeftOut);
        fields.putInt(0, CatalogueEntry.checksum(fields));
        return header;
    }

    private static ByteBuffer fieldsOf(byte[] header) {
        return ByteBuffer.wrap(header).position(Format.HEADER_BYTES).slice().order(ByteOrder.LITTLE_ENDIAN);
    }
}
