package io.rdmo.internal.link;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/**
 * Takes the bodies of frames as their bytes arrive, so that a body need not be assembled in the link's memory first.
 * The link's thread calls the sink from inside the link's methods, and only when every earlier frame has been taken.
 */
public interface FrameSink {
    /** Returns whether the sink accepts the frame. A declined frame comes from {@link Link#next} instead. */
    boolean begin(int type, long channel, int length);

    /** Takes the next bytes of the body. */
    void take(MemorySegment source, long offset, int length);

    /**
     * Returns the memory for the next {@code length} bytes of the body, which the link may write until {@link #unpin}.
     * Returns null if the sink wants those bytes through {@link #take}, as it does when it drops them.
     */
    @Nullable
    MemorySegment pin(int length);

    /** Says how many of the pinned bytes have been written. */
    void unpin(int written);

    /** Called after the last bytes of the body. */
    void end() throws ProtocolException;
}
