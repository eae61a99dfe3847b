package io.rdmo.internal.gateway;

import io.rdmo.internal.link.FrameSink;
import io.rdmo.internal.protocol.BatchFrames;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Receives every batch larger than {@link BatchSession#LONE_BYTES} straight into its queue. */
final class LargeBatches implements FrameSink {
    private final BatchSession session;

    /** Null if the channel is gone or the batch has failed. The rest of the batch is then dropped. */
    private @Nullable ChannelState state;

    private int type;
    private int received;

    LargeBatches(BatchSession session) {
        this.session = session;
    }

    @Override
    public boolean begin(int frameType, long channel, int length) {
        boolean isBatch =
                frameType == BatchFrames.BATCH || frameType == BatchFrames.AWAITED || frameType == BatchFrames.STARTED;
        if (!isBatch || length <= BatchSession.LONE_BYTES || !session.canReceive()) {
            return false;
        }
        state = session.find(channel);
        type = frameType;
        received = 0;
        try {
            if (state != null) {
                state.lease.reserve(state, length);
            }
        } catch (IOException | UncheckedIOException | InternalError e) {
            drop(e);
        }
        return true;
    }

    @Override
    public void take(MemorySegment source, long offset, int length) {
        try {
            if (state != null) {
                state.lease.receive(state, received, source, offset, length);
            }
        } catch (IOException | InternalError e) {
            drop(e);
        }
        received += length;
    }

    @Override
    public @Nullable MemorySegment pin(int length) {
        try {
            return state == null ? null : state.lease.pin(state, received, length);
        } catch (Lease.Lost e) {
            drop(e);
            return null;
        }
    }

    @Override
    public void unpin(int written) {
        Objects.requireNonNull(state).lease.unpin();
        received += written;
    }

    @Override
    public void end() throws ProtocolException {
        try {
            if (state != null && state.equals(session.find(state.channel))) {
                session.watch(state);
                state.commit(type, received, true);
            }
        } catch (ProtocolException e) {
            throw e;
        } catch (IOException | UncheckedIOException | InternalError e) {
            drop(e);
        }
    }

    private void drop(Throwable why) {
        if (state != null && state.equals(session.find(state.channel))) {
            session.shut(state.channel, why);
        }
        state = null;
    }
}
