package io.rdmo.internal.store;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/**
 * A kind of file that has had {@link CheckedWords} since its version 2. Its header is that of a {@link Format}, but
 * repeats the version in place of the zero, so that one changed bit cannot pass for another version, and is corrected.
 */
public final class CheckedFormat {
    private static final int VERSION = 2;
    private static final int REPEATED_VERSION = 12;

    private final Format format;
    private final MemorySegment header;
    private final MemorySegment versionOneHeader;

    public CheckedFormat(String description, String magic) {
        format = new Format(description, magic, VERSION);
        header = MemorySegment.ofArray(blank(Format.HEADER_BYTES));
        versionOneHeader = MemorySegment.ofArray(new Format(description, magic, 1).blank(Format.HEADER_BYTES));
    }

    /** That many bytes: the header, then zeros. */
    public byte[] blank(int length) {
        byte[] bytes = format.blank(length);
        MemorySegment.ofArray(bytes).set(I32, REPEATED_VERSION, VERSION);
        return bytes;
    }

    public boolean isVersionOne(MemorySegment bytes) {
        return changedBits(bytes, versionOneHeader) == 0;
    }

    /** Throws unless those bytes start a file of version 2. */
    public void check(Path file, MemorySegment bytes) throws IOException {
        int changed = changedBits(bytes, header);
        if (changed > 1) {
            format.check(file, bytes);
        } else if (changed == 1 && !bytes.isReadOnly()) {
            bytes.copyFrom(header);
        }
    }

    private static int changedBits(MemorySegment bytes, MemorySegment expected) {
        return bytes.byteSize() < Format.HEADER_BYTES
                ? Integer.MAX_VALUE
                : Long.bitCount(bytes.get(I64, 0) ^ expected.get(I64, 0))
                        + Long.bitCount(bytes.get(I64, Long.BYTES) ^ expected.get(I64, Long.BYTES));
    }
}
