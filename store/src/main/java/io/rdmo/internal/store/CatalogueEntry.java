package io.rdmo.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.memory.RegionShape;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The record of a region that was created or dropped. A later "created" entry of the same generation restates the
 * region, which has grown or is exposed from another process.
 *
 * <pre>
 *  0  u32 CRC32C of the rest of the entry
 *  4  u16 length of the name, u16 length of the path (0 unless the user chose the file)
 *  8  u32 generation
 * 12  u16 1 if created, 2 if dropped; u8 kind, u8 1 if another host exposes it
 * 16  u64 size
 * 24  name, path; a relative path starts at the target's directory;
 *     the path of an exposed region is "MEMORY BOOT HOST PATH", with the first two in hex
 * </pre>
 */
record CatalogueEntry(StoredRegion region, boolean dropped) {
    static final String REGIONS = "regions";

    static final int FIXED_BYTES = 24;
    private static final short MADE = 1;
    private static final short DROPPED = 2;

    /** The path of a region's file within its target's directory, unless the user chose a file. Never stored. */
    static Path ownFile(String name, int generation) {
        return Path.of(REGIONS, name + "." + generation);
    }

    /** Parses an array full of entries. The file and offset that the array came from are used in error messages. */
    static List<CatalogueEntry> parse(byte[] bytes, Path target, Path file, long offset) throws IOException {
        List<CatalogueEntry> entries = new ArrayList<>();
        ByteBuffer all = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int at = 0, length; at < bytes.length; at += length) {
            length = claimedBytes(bytes, at);
            if (!isWhole(bytes, at)) {
                throw new Damage(file + " is damaged: the entry at offset " + (offset + at) + " fails its checksum");
            }
            try {
                entries.add(parse(all.slice(at, length).order(ByteOrder.LITTLE_ENDIAN), target));
            } catch (IllegalArgumentException e) {
                throw new IOException(
                        file + ": the entry at offset " + (offset + at) + " cannot be read: " + e.getMessage(), e);
            }
        }
        return entries;
    }

    /** The size of the entry at that index, according to the entry's own unchecked length fields. */
    static int claimedBytes(byte[] bytes, int at) {
        ByteBuffer all = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        return FIXED_BYTES + (bytes.length - at >= FIXED_BYTES ? all.getChar(at + 4) + all.getChar(at + 6) : 0);
    }

    static boolean isWhole(byte[] bytes, int at) {
        ByteBuffer all = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        int length = claimedBytes(bytes, at);
        return length <= bytes.length - at && all.getInt(at) == checksum(all.slice(at, length));
    }

    private static CatalogueEntry parse(ByteBuffer entry, Path target) {
        String name = text(entry, FIXED_BYTES, entry.getChar(4));
        String path = text(entry, FIXED_BYTES + entry.getChar(4), entry.getChar(6));
        int generation = entry.getInt(8);
        short change = entry.getShort(12);
        long size = entry.getLong(16);
        if (!Names.isValid(name) || generation < 1 || size < 1 || (change != MADE && change != DROPPED)) {
            throw new IllegalArgumentException("it has an impossible name, generation, size or change");
        }
        RegionShape shape = new RegionShape(generation, size, RegionShape.Kind.of(entry.get(14)));
        StoredRegion region = switch (entry.get(15)) {
            case 0 ->
                new StoredRegion(
                        name,
                        shape,
                        target.resolve(path.isEmpty() ? ownFile(name, generation) : Path.of(path)),
                        !path.isEmpty());
            case 1 -> exposed(name, shape, path.split(" ", 4));
            default -> throw new IllegalArgumentException("it is in an unknown kind of place");
        };
        return new CatalogueEntry(region, change == DROPPED);
    }

    private static String text(ByteBuffer entry, int offset, int length) {
        return new String(entry.array(), entry.arrayOffset() + offset, length, UTF_8);
    }

    private static StoredRegion exposed(String name, RegionShape shape, String[] parts) {
        if (parts.length < 4) {
            throw new IllegalArgumentException("it does not say who exposes it");
        }
        ExposedLocation exposedAt = new ExposedLocation(
                Long.parseUnsignedLong(parts[0], 16), Long.parseUnsignedLong(parts[1], 16), parts[2]);
        return new StoredRegion(name, shape, Path.of(parts[3]), true, exposedAt);
    }

    static byte[] bytesOf(List<CatalogueEntry> entries) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        entries.forEach(entry -> bytes.writeBytes(entry.bytes()));
        return bytes.toByteArray();
    }

    byte[] bytes() {
        byte[] name = region.name().getBytes(UTF_8);
        byte[] path = storedPath().getBytes(UTF_8);
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + name.length + path.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(0)
                .putShort((short) name.length)
                .putShort((short) path.length)
                .putInt(region.generation())
                .putShort(dropped ? DROPPED : MADE)
                .put((byte) region.shape().kind().code())
                .put((byte) (region.exposedAt() == null ? 0 : 1))
                .putLong(region.shape().size())
                .put(name)
                .put(path);
        return bytes.putInt(0, checksum(bytes)).array();
    }

    private String storedPath() {
        ExposedLocation exposedAt = region.exposedAt();
        if (exposedAt != null) {
            return String.join(
                    " ",
                    Long.toHexString(exposedAt.memory()),
                    Long.toHexString(exposedAt.boot()),
                    exposedAt.host(),
                    region.file().toString());
        }
        return region.isChosen() ? region.file().toString() : "";
    }

    /** The CRC32C of a record, except its first four bytes, which hold the checksum. */
    static int checksum(ByteBuffer record) {
        CRC32C crc = new CRC32C();
        crc.update(record.slice(Integer.BYTES, record.limit() - Integer.BYTES));
        return (int) crc.getValue();
    }
}
