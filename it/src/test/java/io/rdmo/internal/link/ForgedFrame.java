package io.rdmo.internal.link;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;

/** A frame with any body, as if a link had received it. */
public final class ForgedFrame implements AutoCloseable {
    private final ByteQueue stream = new ByteQueue();

    public ForgedFrame(int type, byte[] body) {
        int place = Frame.begin(stream, type, 1, body.length);
        MemorySegment.copy(MemorySegment.ofArray(body), 0, stream.bytes(), place, body.length);
    }

    /** Call it once. */
    public Frame receive() throws ProtocolException {
        Frame frame = new Frame(stream);
        frame.next();
        return frame;
    }

    @Override
    public void close() {
        stream.close();
    }
}
