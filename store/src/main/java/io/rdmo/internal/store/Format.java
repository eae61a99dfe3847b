package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/**
 * A kind of stored file. Every stored file starts with this header.
 *
 * <pre>
 *  0  8 ASCII characters that name the kind
 *  8  u32 version
 * 12  u32 the version again, or zero in version 1, so that one changed bit never gives another version's header
 * </pre>
 */
public record Format(String description, String magic, int version) {
    public static final int HEADER_BYTES = 16;
    private static final int VERSION = 8;
    private static final int REPEATED_VERSION = 12;

    /** That many bytes: the header, then zeros. */
    public byte[] blank(int length) {
        byte[] bytes = new byte[length];
        System.arraycopy(magic.getBytes(US_ASCII), 0, bytes, 0, VERSION);
        MemorySegment.ofArray(bytes).set(I32, VERSION, version);
        MemorySegment.ofArray(bytes).set(I32, REPEATED_VERSION, version == 1 ? 0 : version);
        return bytes;
    }

    public Format inVersion(int other) {
        return new Format(description, magic, other);
    }

    /** Maps a file of this kind, which must have at least that size. */
    public MemorySegment map(Path file, long size, MapMode mode, Arena arena) throws IOException {
        MemorySegment bytes = Disk.map(file, size, mode, arena);
        correct(file, bytes);
        requireSize(file, bytes, size);
        return bytes;
    }

    public static void requireSize(Path file, MemorySegment bytes, long size) throws Damage {
        if (bytes.byteSize() < size) {
            throw new Damage(file + " is damaged: it has " + bytes.byteSize() + " of its " + size + " bytes");
        }
    }

    /** Whether those bytes start with this header, allowing for one flipped bit. */
    public boolean matches(MemorySegment bytes) {
        return changedBits(bytes) <= 1;
    }

    /** Throws unless the header {@link #matches}, and repairs a flipped bit if the bytes can be written. */
    public void correct(Path file, MemorySegment bytes) throws IOException {
        int changed = changedBits(bytes);
        if (changed > 1) {
            check(file, bytes);
        } else if (changed == 1 && !bytes.isReadOnly()) {
            bytes.copyFrom(MemorySegment.ofArray(blank(HEADER_BYTES)));
        }
    }

    private int changedBits(MemorySegment bytes) {
        MemorySegment expected = MemorySegment.ofArray(blank(HEADER_BYTES));
        return bytes.byteSize() < HEADER_BYTES
                ? Integer.MAX_VALUE
                : Long.bitCount(bytes.get(I64, 0) ^ expected.get(I64, 0))
                        + Long.bitCount(bytes.get(I64, VERSION) ^ expected.get(I64, VERSION));
    }

    /** Throws unless the kind and the version are exactly these. */
    void check(Path file, MemorySegment bytes) throws IOException {
        MemorySegment expected = MemorySegment.ofArray(blank(HEADER_BYTES));
        if (bytes.byteSize() < HEADER_BYTES || MemorySegment.mismatch(bytes, 0, VERSION, expected, 0, VERSION) >= 0) {
            throw new Damage(file + " is damaged, or is not an rdmo " + description);
        }
        int found = bytes.get(I32, VERSION);
        if (found != version) {
            throw new IOException(file + " has version " + Integer.toUnsignedString(found) + " of the " + description
                    + " format, and this rdmo reads version " + version);
        }
    }
}
