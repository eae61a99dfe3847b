package io.rdmo.internal.request;

/** What one batch may hold. */
public final class Limits {
    /** The total payload of one request, and also of one batch. */
    public static final int PAYLOAD_BYTES = 8 << 20;

    /** A batch with its headers and operands. */
    public static final int BATCH_BYTES = 12 << 20;

    public static final int BATCH_REQUESTS = 8 << 20;
    public static final int SCATTER_ENTRIES = 65_536;

    private Limits() {}
}
