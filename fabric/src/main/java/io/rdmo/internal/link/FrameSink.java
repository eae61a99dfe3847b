package io.rdmo.internal.link;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;

/**
 * Takes the bodies of frames as their bytes come, so that they need not be put together in the link's memory first. The
 * link's thread calls it, from inside the link's own methods, and only when every earlier frame has been taken.
 */
public interface FrameSink {
    /** Returns whether it takes that frame. One that it does not take comes from {@link Link#next}. */
    boolean begin(int type, long channel, int length);

    /** Takes the next bytes of the body. */
    void take(MemorySegment source, long offset, int length);

    /** Follows the last of them. */
    void end() throws ProtocolException;
}
