package io.rdmo.internal.link;

/**
 * Bounds the memory into which a link receives. Its incoming stream has {@link #OWN_BYTES} to itself. A frame that needs
 * more, and the landing of a transfer, come out of a {@link MemoryBudget}, and the peer gets no credit until they have.
 * Those bytes are kept for the next large frame, until another link waits or this one is quiet. The link's thread uses it.
 */
final class ReceiveSpace implements AutoCloseable {
    static final int OWN_BYTES = 2 << 20;

    private static final int STEP_BYTES = 1 << 20;

    final PagedBuffer landing = new PagedBuffer();

    private final ByteQueue stream;
    private final int windowBytes;
    private final MemoryBudget budget;
    private final MemoryBudget.Share share;

    // What each of the two buffers has of the share.
    private int streamBytes;
    private int landingBytes;

    /** Whether the peer has credit for a frame that only {@link #streamBytes} can hold. */
    private boolean isFrameUnderWay;

    /** The window is the most that the peer may send on one grant of credit. */
    ReceiveSpace(ByteQueue stream, int windowBytes, MemoryBudget budget, Runnable bell) {
        this.stream = stream;
        this.windowBytes = windowBytes;
        this.budget = budget;
        share = budget.newShare(bell);
    }

    /** What is left in the stream, with all that the peer may still send, is then at most a window. */
    void frameTaken() {
        isFrameUnderWay = false;
    }

    /** Returns whether the stream has room for a window beyond any part of its first frame, which is that long. */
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

    /** Returns whether the landing has that many bytes, until the next {@link #admit}. Call it after a frame is taken. */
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

    /** If it must wait for one buffer, it gives up the other too. */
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

    /** Call it once no transfer can land any more. */
    @Override
    public void close() {
        stream.close();
        landing.close();
        share.release();
    }
}
