package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I32;
import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.internal.memory.Layouts.I8;

import io.rdmo.internal.ops.OpsTable;
import java.lang.foreign.MemorySegment;
import java.util.zip.CRC32C;

/** Makes batches that no writer would, with the checksum that lets them in. */
public final class Forgery {
    private Forgery() {}

    /** An endpoint's first batch, with those bytes for its records and one byte of its header flipped by a mask. */
    public static byte[] batch(int count, byte[] records, int headerOffset, byte mask) {
        BatchWriter writer = new BatchWriter();
        int body = Math.max(0, records.length - BatchLayout.RECORD_HEADER_BYTES);
        writer.add(OpsTable.SCATTER.code(), records, 0, body, 0);
        writer.seal(1, 0, 0, 0, BatchLayout.NO_CHECKPOINT);
        MemorySegment bytes = writer.bytes();
        MemorySegment.copy(records, 0, bytes, I8, BatchLayout.HEADER_BYTES, records.length);
        bytes.set(I32, BatchLayout.COUNT, count);
        long flipped = headerOffset % BatchLayout.HEADER_BYTES;
        bytes.set(I8, flipped, (byte) (bytes.get(I8, flipped) ^ mask));
        int checksum = BatchLayout.checksum(bytes.asByteBuffer(), CommitWord.BYTES, writer.length(), new CRC32C());
        bytes.set(I64, 0, CommitWord.sealed(checksum));
        return bytes.asSlice(0, writer.length()).toArray(I8);
    }
}
