package io.rdmo.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.memory.RegionShape;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/**
 * The file behind a {@link Catalogue}: a header, then an entry for each region made or dropped. The control file says
 * how much of it counts, so a writer that dies leaves no trace.
 *
 * <pre>
 *  0  u32 CRC32C of the rest of the entry
 *  4  u16 length of the name, u16 length of the path (0 unless the user chose the file)
 *  8  u32 generation
 * 12  u16 1 if made, 2 if dropped; u8 kind, u8 1 if another host offers it
 * 16  u64 size
 * 24  name, path; a relative path starts at the target's directory;
 *     the path of one that is offered is "MEMORY BOOT HOST PATH", with the first two in hex
 * </pre>
 */
final class CatalogueLog {
    private static final Format FORMAT = new Format("catalogue", "RDMOCATL", 1);
    private static final String REGIONS = "regions";
    private static final int FIXED_BYTES = 24;
    private static final short MADE = 1;
    private static final short DROPPED = 2;

    record Entry(StoredRegion region, boolean dropped) {}

    private final Path file;
    private final Path target;

    CatalogueLog(Path target) {
        file = target.resolve("catalogue");
        this.target = target;
    }

    void make() throws IOException {
        Maker.FORCED.directory(target.resolve(REGIONS));
        Maker.FORCED.file(file, FORMAT.blank(Format.HEADER_BYTES), Format.HEADER_BYTES);
    }

    /** Where a region's file is, unless the user chose. It is not stored, so the directory can be moved. */
    Path ownFile(String name, int generation) {
        return target.resolve(relativeOwnFile(name, generation));
    }

    static Path relativeOwnFile(String name, int generation) {
        return Path.of(REGIONS, name + "." + generation);
    }

    /** Reads the entries between two lengths that the control file has held. */
    void read(long start, long end, Consumer<Entry> each) throws IOException {
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            byte[] header = new byte[Format.HEADER_BYTES];
            FORMAT.check(file, MemorySegment.ofArray(header).asSlice(0, Math.max(0, in.read(header))));
            if (end < start || end > in.length() || end - start > Integer.MAX_VALUE) {
                throw new IOException(file + " is damaged: it has " + in.length() + " bytes, and should have " + end);
            }
            byte[] bytes = new byte[(int) (end - start)];
            in.seek(start);
            in.readFully(bytes);
            ByteBuffer entries = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
            while (entries.hasRemaining()) {
                each.accept(readEntry(bytes, entries, start));
            }
        }
    }

    private Entry readEntry(byte[] bytes, ByteBuffer entries, long base) throws IOException {
        int at = entries.position();
        boolean whole = entries.remaining() >= FIXED_BYTES;
        int nameBytes = whole ? entries.getChar(at + 4) : 0;
        int pathBytes = whole ? entries.getChar(at + 6) : 0;
        int length = FIXED_BYTES + nameBytes + pathBytes;
        if (length > entries.remaining() || entries.getInt(at) != checksum(bytes, at, length)) {
            throw new IOException(file + " is damaged: the entry at offset " + (base + at) + " fails its checksum");
        }
        entries.position(at + length);
        String name = new String(bytes, at + FIXED_BYTES, nameBytes, UTF_8);
        String path = new String(bytes, at + FIXED_BYTES + nameBytes, pathBytes, UTF_8);
        int generation = entries.getInt(at + 8);
        short change = entries.getShort(at + 12);
        long size = entries.getLong(at + 16);
        try {
            if (!Names.isValid(name) || generation < 1 || size < 1 || (change != MADE && change != DROPPED)) {
                throw new IllegalArgumentException("it has an impossible name, generation, size or change");
            }
            RegionShape shape = new RegionShape(generation, size, RegionShape.Kind.of(entries.get(at + 14)));
            StoredRegion region = switch (entries.get(at + 15)) {
                case 0 ->
                    new StoredRegion(
                            name,
                            shape,
                            path.isEmpty() ? ownFile(name, generation) : target.resolve(path),
                            !path.isEmpty());
                case 1 -> offered(name, shape, path.split(" ", 4));
                default -> throw new IllegalArgumentException("it is in an unknown kind of place");
            };
            return new Entry(region, change == DROPPED);
        } catch (IllegalArgumentException e) {
            throw new IOException(
                    file + ": the entry at offset " + (base + at) + " cannot be read: " + e.getMessage(), e);
        }
    }

    private static StoredRegion offered(String name, RegionShape shape, String[] parts) {
        if (parts.length < 4) {
            throw new IllegalArgumentException("it does not say who offers it");
        }
        Home home = new Home(Long.parseUnsignedLong(parts[0], 16), Long.parseUnsignedLong(parts[1], 16), parts[2]);
        return new StoredRegion(name, shape, Path.of(parts[3]), true, home);
    }

    private static String pathOf(StoredRegion region) {
        Home home = region.home();
        if (home != null) {
            return String.join(
                    " ",
                    Long.toHexString(home.memory()),
                    Long.toHexString(home.boot()),
                    home.host(),
                    region.file().toString());
        }
        return region.placed() ? region.file().toString() : "";
    }

    /** Writes entries from that length on, and returns the length that takes them in. */
    long write(long end, Entry... entries) throws IOException {
        try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            out.seek(end);
            for (Entry entry : entries) {
                out.write(bytesOf(entry));
            }
            out.getFD().sync();
            return out.getFilePointer();
        }
    }

    private static byte[] bytesOf(Entry entry) {
        StoredRegion region = entry.region;
        byte[] name = region.name().getBytes(UTF_8);
        byte[] path = pathOf(region).getBytes(UTF_8);
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + name.length + path.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(0)
                .putShort((short) name.length)
                .putShort((short) path.length)
                .putInt(region.generation())
                .putShort(entry.dropped ? DROPPED : MADE)
                .put((byte) region.shape().kind().code())
                .put((byte) (region.home() == null ? 0 : 1))
                .putLong(region.shape().size())
                .put(name)
                .put(path);
        bytes.putInt(0, checksum(bytes.array(), 0, bytes.capacity()));
        return bytes.array();
    }

    private static int checksum(byte[] bytes, int start, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, start + Integer.BYTES, length - Integer.BYTES);
        return (int) crc.getValue();
    }
}
