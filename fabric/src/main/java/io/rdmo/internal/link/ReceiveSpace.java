package io.rdmo.internal.link;

/**
 * Bounds the memory into which a link receives. The incoming stream owns {@link #OWN_BYTES}. Larger frames, and the
 * landing buffer for RMA reads, draw on a {@link MemoryBudget}, and the peer gets no credit until the budget grants the
 * bytes. The link keeps those bytes until another link waits or this link is quiet. Only the link's thread uses it.
 */
final class ReceiveSpace implements AutoCloseable {
    static final int OWN_BYTES = 2 << 20;

    private static final int STEP_BYTES = 1 << 20;

    final PagedBuffer landing = new PagedBuffer();

    private final ByteQueue stream;
    private final int windowBytes;
    private final MemoryBudget budget;
    private final MemoryBudget.Share share;

    // How much of the share the stream and the landing buffer each hold.
    private int streamBytes;
    private int landingBytes;

    /** Whether the peer has credit for a frame that only {@link #streamBytes} can hold. */
    private boolean isFrameUnderWay;

    /** @param windowBytes the most that the peer may send on one grant of credit */
    ReceiveSpace(ByteQueue stream, int windowBytes, MemoryBudget budget, Runnable bell) {
        this.stream = stream;
        this.windowBytes = windowBytes;
        this.budget = budget;
        share = budget.newShare(bell);
    }

    /** Notes that a frame was taken. The rest of the stream, plus all that the peer may still send, fits a window. */
    void frameTaken() {
        isFrameUnderWay = false;
    }

    /** Makes room in the stream for a first frame of {@code frameBytes} plus a window, or returns false. */
    boolean admit(int frameBytes, boolean isQuiet) {
        if (!isFrameUnderWay && streamBytes + landingBytes > 0 && (isQuiet || budget.isContended())) {
            free();
            share.release();
        }
        int needed = frameBytes + windowBytes;
        if (needed > OWN_BYTES) {
            if (needed > streamBytes) {
                int capacity = roundUp(needed);
                if (!hold(capacity, landingBytes)) {
                    return false;
                }
                stream.resize(capacity);
                streamBytes = capacity;
            }
            isFrameUnderWay = true;
        } else if (isQuiet && streamBytes == 0) {
            stream.trim();
        }
        if (stream.start() + stream.size() + windowBytes > Math.max(OWN_BYTES, streamBytes)) {
            stream.compact();
        }
        return true;
    }

    /** Reserves the landing buffer until the next {@link #admit}, or returns false. Call it after a frame is taken. */
    boolean reserveLanding(int bytes) {
        if (bytes > landingBytes) {
            int capacity = roundUp(bytes);
            if (!hold(capacity, streamBytes)) {
                return false;
            }
            landing.resize(capacity, 0, 0);
            landingBytes = capacity;
        }
        return true;
    }

    /** Returns whether the share covers {@code wanted}. If both buffers do not fit, frees both and queues for one. */
    private boolean hold(int wanted, int other) {
        if (share.tryHold((long) wanted + other)) {
            return true;
        }
        free();
        share.await(wanted);
        return share.tryHold(wanted);
    }

    private void free() {
        if (streamBytes > 0) {
            stream.resize(OWN_BYTES);
        }
        landing.shrink(0, 0);
        streamBytes = 0;
        landingBytes = 0;
    }

    private static int roundUp(int bytes) {
        return Math.ceilDiv(bytes, STEP_BYTES) * STEP_BYTES;
    }

    /** Frees both buffers and the share. Call it only once no transfer can write to them. */
    @Override
    public void close() {
        stream.close();
        landing.close();
        share.release();
    }
}
