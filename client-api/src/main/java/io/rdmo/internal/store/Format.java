package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;

/**
 * A kind of stored file. Every one starts the same way.
 *
 * <pre>
 *  0  8 ASCII characters that name the kind
 *  8  u32 version
 * 12  u32 zero
 * </pre>
 */
public record Format(String description, String magic, int version) {
    public static final int HEADER_BYTES = 16;
    private static final int VERSION = 8;

    /** That many bytes: the header, then zeros. */
    public byte[] blank(int length) {
        byte[] bytes = new byte[length];
        System.arraycopy(magic.getBytes(US_ASCII), 0, bytes, 0, VERSION);
        MemorySegment.ofArray(bytes).set(I32, VERSION, version);
        return bytes;
    }

    /** Maps a file of this kind, which must have at least that size. */
    public MemorySegment map(Path file, long size, MapMode mode, Arena arena) throws IOException {
        MemorySegment bytes = mapUpTo(file, size, mode, arena);
        requireSize(file, bytes, size);
        return bytes;
    }

    public static void requireSize(Path file, MemorySegment bytes, long size) throws Damage {
        if (bytes.byteSize() < size) {
            throw new Damage(file + " is damaged: it has " + bytes.byteSize() + " of its " + size + " bytes");
        }
    }

    /** Maps a file of this kind, up to that size or to its end. */
    public MemorySegment mapUpTo(Path file, long size, MapMode mode, Arena arena) throws IOException {
        MemorySegment bytes = Disk.map(file, size, mode, arena);
        check(file, bytes);
        return bytes;
    }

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
