package io.rdmo.internal.request;

/**
 * The word that starts a batch. Storing it publishes the batch, and storing it again publishes the calls that have been
 * added since. It is zero until the first store.
 *
 * <pre>
 * bits  0 to 15  bytes added since the header was written
 * bits 16 to 27  requests added since then
 * bit  28        closed: nothing more will be added, and the next batch starts at the next multiple of 8
 * bits 29 to 31  1, a value that these bits never have in the header of a Chronicle excerpt
 * bits 32 to 63  the CRC32C of the batch after this word, XOR a hash of bits 0 to 31, XOR the salt
 * </pre>
 *
 * The salt ties a batch to its place in its endpoint's queue, so the old bytes of a reused file never pass the check.
 * A batch on a link has the salt 0.
 */
public final class CommitWord {
    public static final int BYTES = Long.BYTES;

    static final int MAX_ADDED_BYTES = 0xFFFF;
    static final int MAX_ADDED_REQUESTS = 0xFFF;

    private static final int REQUESTS_SHIFT = 16;
    private static final int CLOSED = 1 << 28;
    private static final int MARK_SHIFT = 29;
    private static final int MARK = 1 << MARK_SHIFT;

    private CommitWord() {}

    public static int salt(long endpoint, long position) {
        long mixed = (position + endpoint * 0xC2B2_AE3D_27D4_EB4FL) * 0x9E37_79B9_7F4A_7C15L;
        return (int) (((mixed ^ (mixed >>> 29)) * 0xBF58_476D_1CE4_E5B9L) >>> 32);
    }

    /** The word of a batch that may still grow. */
    static long of(int addedBytes, int addedRequests, int checksum, int salt) {
        return join(MARK | addedRequests << REQUESTS_SHIFT | addedBytes, checksum ^ salt);
    }

    /** The word of a batch that has grown by the given bytes and requests since its word was {@code earlier}. */
    public static long grown(long earlier, int moreBytes, int moreRequests, int checksum, int salt) {
        return join((int) earlier + (moreRequests << REQUESTS_SHIFT) + moreBytes, checksum ^ salt);
    }

    /** The word of a closed batch that has not grown since its header was written. */
    static long sealed(int checksum) {
        return join(MARK | CLOSED, checksum);
    }

    public static long closed(long word) {
        return join((int) word | CLOSED, saltedChecksum(word));
    }

    /** Salts the word of a batch that came over a link, for storing in a queue. */
    public static long salted(long word, int salt) {
        return word ^ (long) salt << Integer.SIZE;
    }

    /** Whether the low half of a word has the mark of a commit word, in bits 29 to 31. */
    public static boolean isMarked(int lowHalf) {
        return lowHalf >>> MARK_SHIFT == 1;
    }

    public static boolean isClosed(long word) {
        return (word & CLOSED) != 0;
    }

    public static int addedBytes(long word) {
        return (int) word & MAX_ADDED_BYTES;
    }

    public static int addedRequests(long word) {
        return (int) word >>> REQUESTS_SHIFT & MAX_ADDED_REQUESTS;
    }

    public static boolean matches(long word, int checksum, int salt) {
        return isMarked((int) word) && saltedChecksum(word) == (checksum ^ salt);
    }

    private static long join(int state, int saltedChecksum) {
        return (long) (saltedChecksum ^ hash(state)) << Integer.SIZE | state;
    }

    private static int saltedChecksum(long word) {
        return (int) (word >>> Integer.SIZE) ^ hash((int) word);
    }

    /** The factor is odd, so different states have different hashes. */
    private static int hash(int state) {
        return state * 0x9E37_79B1;
    }
}
