package io.rdmo.internal.link;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;

/**
 * Takes the bodies of frames as their bytes arrive, so that a body need not be assembled in the link's memory first.
 * The link's thread calls the sink from inside the link's methods, and only when every earlier frame has been taken.
 */
public interface FrameSink {
    /** Returns whether the sink accepts the frame. A declined frame comes from {@link Link#next} instead. */
    boolean begin(int type, long channel, int length);

    /** Takes the next bytes of the body. */
    void take(MemorySegment source, long offset, int length);

    /** Called after the last bytes of the body. */
    void end() throws ProtocolException;
}
