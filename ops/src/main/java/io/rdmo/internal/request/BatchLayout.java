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
 *  0  u64 the {@link CommitWord}: the checksum, and the growth to add to the length, the count and the volume
 *  8  u32 length of the batch, with this header
 * 12  u32 number of requests
 * 16  u64 sequence of the first request
 * 24  u64 time, in milliseconds since 1970
 * 32  u64 volume: the bytes of all this endpoint's batches, through this one
 * 40  u64 told: the initiator knows of every refusal up to this sequence
 * 48  i64 the initiator's latest checkpoint, or -1
 * </pre>
 *
 * A record is one request, or a run: shared operands, then one equal-length item per request. The op lays out the body.
 *
 * <pre>
 *  0  u8  op
 *  1  u8  flags: 1 fenced, 2 the operands are omitted, and equal those of the previous record,
 *         4 an open run: the next two fields are 0, and the record has the batch's remaining requests and bytes,
 *         8 each request wants its result, 16 conditional
 *  2  u16 number of requests
 *  4  u32 length of the rest
 *  8      with flag 8: u32 the first request's slot in the {@link ResultTable}
 *         with flag 16: the {@link Condition}
 *         body
 * </pre>
 *
 * In version 1 a batch never grew. It began with a u32 CRC32C of the rest, and then the u32 version.
 */
public final class BatchLayout {
    public static final int CURRENT_VERSION = 2;
    public static final long NO_CHECKPOINT = -1;
    public static final String FAILS_CHECKSUM = "the batch fails its checksum";

    static final int LENGTH = 8;
    static final int COUNT = 12;
    static final int FIRST_SEQUENCE = 16;
    static final int TIME = 24;
    static final int VOLUME = 32;
    static final int TOLD = 40;
    static final int CHECKPOINT = 48;
    public static final int HEADER_BYTES = 56;

    public static final int RECORD_HEADER_BYTES = 8;
    /** The most that a record has between its header and its body. */
    public static final int MAX_PREFIX_BYTES = Integer.BYTES + Condition.BYTES;

    static final int FENCED = 1;
    static final int SAME_OPERANDS = 2;
    static final int OPEN_RUN = 4;
    static final int WANTS_RESULT = 8;
    static final int CONDITIONAL = 16;
    static final int MAX_RUN = 0xFFFF;

    /** The op of requests whose record cannot be read. */
    public static final int NO_OP = 0;

    /** The only op that the batch code and the engine treat specially. A flush has an empty body. */
    public static final int FLUSH = 3;

    private BatchLayout() {}

    static long recordHeader(int op, int flags, int count, int bodyBytes) {
        return op | (long) flags << 8 | (long) count << 16 | (long) bodyBytes << 32;
    }

    /**
     * Says what is wrong with a batch that has come over a link, or returns null if it is whole.
     *
     * @param commit the batch's commit word, which need not be stored at the start of the batch
     * @param view the same bytes as {@code bytes}, which the checksum can read without allocating
     */
    public static @Nullable String findFault(
            long commit, MemorySegment bytes, ByteBuffer view, int start, int length, CRC32C crc) {
        if (!isPossibleLength(length)) {
            return "a batch cannot be " + length + " bytes long";
        }
        crc.reset();
        if (commit != CommitWord.sealed(checksum(view, start + CommitWord.BYTES, start + length, crc))) {
            return FAILS_CHECKSUM;
        }
        return findFaultInHeader(bytes, start, length);
    }

    /** Says what is wrong with a header that has passed its checksum, in a batch of that length, or returns null. */
    public static @Nullable String findFaultInHeader(MemorySegment bytes, int start, int length) {
        int count = bytes.get(I32, start + (long) COUNT);
        return length(bytes, start) != length || count < 0 || count > Limits.BATCH_REQUESTS
                ? "the batch's header has a wrong length or count"
                : null;
    }

    /** The length in the batch's header, which excludes any later growth. */
    public static int length(MemorySegment bytes, int start) {
        return bytes.get(I32, start + (long) LENGTH);
    }

    public static boolean isPossibleLength(int length) {
        return length >= HEADER_BYTES && length <= Limits.BATCH_BYTES;
    }

    /** Updates {@code crc} with the bytes between two offsets, and returns the new checksum. */
    public static int checksum(ByteBuffer view, int from, int to, CRC32C crc) {
        crc.update(view.limit(to).position(from));
        view.clear();
        return (int) crc.getValue();
    }
}
