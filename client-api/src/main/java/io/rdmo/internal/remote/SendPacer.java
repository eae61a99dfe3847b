package io.rdmo.internal.remote;

/**
 * Lets the batches of a heavy stream that nobody waits for gather, so that they share a write to the socket. A flush or
 * a pause ends the stream. The writer's thread uses it.
 */
final class SendPacer {
    static final int GATHERED_BYTES = 512 << 10;

    /** How much must go by before any batch is left to gather, so that a short burst is not delayed. */
    static final int HEAVY_BYTES = 4 << 20;

    /** The count drains at 10 MB a second, so a slower stream never becomes heavy. */
    static final long SLOWEST_NANOS_PER_BYTE = 100;

    private long streamedBytes;
    private long gatheredBytes;
    private long lastAt;

    /** Counts a batch, and returns whether it may wait for later batches, or for the next turn of the link's thread. */
    boolean mayGather(int length, boolean hasFlush, long nowNanos) {
        long drainedBytes = Math.abs(nowNanos - lastAt) / SLOWEST_NANOS_PER_BYTE;
        streamedBytes = hasFlush ? 0 : Math.clamp(streamedBytes - drainedBytes + length, 0, 2L * HEAVY_BYTES);
        lastAt = nowNanos;
        gatheredBytes += length;
        boolean mayGather = streamedBytes > HEAVY_BYTES && gatheredBytes < GATHERED_BYTES;
        gatheredBytes = mayGather ? gatheredBytes : 0;
        return mayGather;
    }
}
