package io.rdmo.internal.link;

import java.net.ProtocolException;

/**
 * Bounds the memory into which a link over libfabric receives. The incoming stream has {@link #OWN_BYTES} of its own,
 * and a frame that needs more must go to a {@link FrameSink}, so a slow sender holds nothing that others need. Only the
 * landing buffer for a device's RMA reads draws on a {@link MemoryBudget}. Between reads, the link keeps that buffer
 * until another link waits or this link is quiet. Only the link's thread uses this class.
 */
final class ReceiveSpace implements AutoCloseable {
    static final int OWN_BYTES = 2 << 20;

    private static final int STEP_BYTES = 1 << 20;

    final PagedBuffer landing = new PagedBuffer();

    private final ByteQueue stream;
    private final int windowBytes;
    private final MemoryBudget budget;
    private final MemoryBudget.Share share;
    private int landingBytes;

    /** Whether the landing buffer is in use, or awaited. */
    private boolean isLanding;

    /** @param windowBytes the most that the peer may send on one grant of credit */
    ReceiveSpace(ByteQueue stream, int windowBytes, MemoryBudget budget, Runnable bell) {
        this.stream = stream;
        this.windowBytes = windowBytes;
        this.budget = budget;
        share = budget.newShare(bell);
    }

    /** Makes room in the stream for a first frame of {@code frameBytes} plus a window, or throws if that is too much. */
    void admit(int frameBytes, boolean isQuiet) throws ProtocolException {
        if (frameBytes > OWN_BYTES - windowBytes) {
            throw new ProtocolException("the peer sent a frame of " + frameBytes + " bytes out of turn");
        } else if (isQuiet) {
            stream.trim();
        }
        if (stream.start() + stream.size() + windowBytes > OWN_BYTES) {
            stream.compact();
        }
    }

    /** Reserves the landing buffer until {@link #landed}, or returns false. The link then waits its turn. */
    boolean reserveLanding(int bytes) {
        isLanding = true;
        if (bytes > landingBytes) {
            int capacity = Math.ceilDiv(bytes, STEP_BYTES) * STEP_BYTES;
            if (!share.tryHold(capacity)) {
                shrinkLanding();
                share.await(capacity);
                return false;
            }
            landing.resize(capacity, 0, 0);
            landingBytes = capacity;
        }
        return true;
    }

    void landed() {
        isLanding = false;
    }

    /** Gives an unused landing buffer back if that is due. Call it at each poll, whether or not frames are taken. */
    void yieldLanding(boolean isQuiet) {
        if (landingBytes > 0 && !isLanding && (isQuiet || budget.isContended())) {
            shrinkLanding();
            share.release();
        }
    }

    private void shrinkLanding() {
        landing.shrink(0, 0);
        landingBytes = 0;
    }

    /** Frees both buffers and the share. Call it only once no transfer can write to them. */
    @Override
    public void close() {
        stream.close();
        landing.close();
        share.release();
    }
}
