package io.rdmo.internal.request;

import static io.rdmo.internal.memory.Layouts.I32;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A batch is this header, then records with no padding.
 *
 * <pre>
 *  0  u32 CRC32C of the rest of the batch
 *  4  u32 version
 *  8  u32 length of the batch, with this header
 * 12  u32 number of requests
 * 16  u64 sequence of the first request
 * 24  u64 time, in milliseconds since 1970
 * 32  u64 volume: the bytes of all this endpoint's batches, through this one
 * 40  u64 told: the initiator knows of every refusal up to this sequence
 * 48  i64 the initiator's latest checkpoint, or -1
 * </pre>
 *
 * A record is one request, or a run: operands, then an item of one length for each request. Each op lays out its body.
 *
 * <pre>
 *  0  u8  op
 *  1  u8  flags: 1 fenced, 2 the operands are left out, being those of the record before
 *  2  u16 number of requests
 *  4  u32 length of the body
 *  8      body
 * </pre>
 */
public final class BatchLayout {
    public static final int CURRENT_VERSION = 1;
    public static final long NO_CHECKPOINT = -1;

    static final int CRC = 0;
    static final int VERSION = 4;
    static final int LENGTH = 8;
    static final int COUNT = 12;
    static final int FIRST_SEQUENCE = 16;
    static final int TIME = 24;
    static final int VOLUME = 32;
    static final int TOLD = 40;
    static final int CHECKPOINT = 48;
    public static final int HEADER_BYTES = 56;

    static final int RECORD_HEADER_BYTES = 8;
    static final int FENCED = 1;
    static final int SAME_OPERANDS = 2;
    static final int MAX_RUN = 0xFFFF;

    /** The op of requests whose record cannot be read. */
    public static final int NO_OP = 0;

    /** The one op that batches and the engine know. Its body is empty. */
    public static final int FLUSH = 3;

    private BatchLayout() {}

    static long recordHeader(int op, int flags, int count, int bodyBytes) {
        return op | (long) flags << 8 | (long) count << 16 | (long) bodyBytes << 32;
    }

    /**
     * Says what is wrong with a stored batch, or returns null if it is whole.
     *
     * @param view the same bytes as {@code bytes}, which the checksum can read without allocating
     */
    public static @Nullable String findFault(MemorySegment bytes, ByteBuffer view, int start, int length, CRC32C crc) {
        if (length < HEADER_BYTES || length > Limits.BATCH_BYTES) {
            return "a batch cannot be " + length + " bytes long";
        }
        if (bytes.get(I32, start + (long) CRC) != checksum(view, start, length, crc)) {
            return "the batch fails its checksum";
        }
        int version = bytes.get(I32, start + (long) VERSION);
        if (version != CURRENT_VERSION) {
            return "the batch has format version " + version + ", and this rdmo reads " + CURRENT_VERSION;
        }
        int count = bytes.get(I32, start + (long) COUNT);
        if (bytes.get(I32, start + (long) LENGTH) != length || count < 0 || count > Limits.BATCH_REQUESTS) {
            return "the batch's header has a wrong length or count";
        }
        return null;
    }

    /** Whether a batch that has a fault is whole, and only of a version that this rdmo does not read. */
    public static boolean isOfAnotherVersion(MemorySegment bytes, ByteBuffer view, int start, int length, CRC32C crc) {
        return claimsLength(bytes, start, length)
                && bytes.get(I32, start + (long) CRC) == checksum(view, start, length, crc)
                && bytes.get(I32, start + (long) VERSION) != CURRENT_VERSION;
    }

    /** Whether those bytes could be a batch, by the length in its header alone. */
    public static boolean claimsLength(MemorySegment bytes, int start, int length) {
        return length >= HEADER_BYTES
                && length <= Limits.BATCH_BYTES
                && bytes.get(I32, start + (long) LENGTH) == length;
    }

    static int checksum(ByteBuffer view, int start, int length, CRC32C crc) {
        crc.reset();
        crc.update(view.limit(start + length).position(start + VERSION));
        view.clear();
        return (int) crc.getValue();
    }
}
