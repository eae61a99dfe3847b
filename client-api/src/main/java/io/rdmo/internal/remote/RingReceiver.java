package io.rdmo.internal.remote;

import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.protocol.RingFrames;
import io.rdmo.internal.protocol.RingFrames.Header;
import io.rdmo.internal.store.RingChunk;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Takes the worker's {@link RingFrames} apart, and puts what they bring in the inbox. One thread uses it. */
final class RingReceiver {
    /** Reads what has come, as {@code Connection.read} does. */
    @FunctionalInterface
    interface Input {
        int read(ByteBuffer into) throws IOException;
    }

    private final RingInbox inbox;
    private final RunBuffers buffers = new RunBuffers();
    private final ByteBuffer headerBytes = RingFrames.buffer(Header.BYTES);
    /** Null between frames. */
    private @Nullable Header header;

    private MemorySegment body = MemorySegment.NULL;
    private ByteBuffer unfilled = headerBytes;
    private long received = RingFeed.FIRST;

    RingReceiver(RingInbox inbox) {
        this.inbox = inbox;
    }

    /** The position after which the next connection is to go on. */
    long received() {
        return received;
    }

    /** Forgets the part of a frame that the last connection left. */
    void restart(long released) {
        awaitHeader();
        confirm(released);
    }

    private void awaitHeader() {
        header = null;
        unfilled = headerBytes.clear();
    }

    private void confirm(long released) {
        received = Math.max(received, released);
        inbox.confirm(released);
    }

    /** Reads once, and returns whether any bytes had come. */
    boolean receive(Input input, long released, long limit) throws IOException {
        int read = input.read(unfilled);
        if (read < 0) {
            throw new EOFException("the peer has closed the connection");
        }
        if (header == null && !unfilled.hasRemaining()) {
            begin(Header.read(headerBytes.flip()), released, limit);
        }
        if (header != null && !unfilled.hasRemaining()) {
            deliver(header);
            awaitHeader();
        }
        return read > 0;
    }

    private void begin(Header next, long released, long limit) throws ProtocolException {
        if (next.kind() != Header.RECORDS) {
            body = MemorySegment.ofArray(new byte[next.length()]);
        } else if (next.first() < received || received >= limit) {
            throw new ProtocolException("the worker sent records at position " + next.first() + " unasked");
        } else {
            body = buffers.take(next.length(), next.first() + next.length(), released);
        }
        header = next;
        unfilled = body.asByteBuffer();
    }

    private void deliver(Header whole) {
        switch (whole.kind()) {
            case Header.RECORDS -> {
                received = whole.first() + whole.length();
                inbox.add(new RingChunk.Run(whole.first(), body.asReadOnly()));
            }
            case Header.OVERTAKEN -> inbox.add(new RingChunk.Gap(whole.first(), whole.second()));
            case Header.STALLED -> inbox.setStalled(whole.first() != 0);
            case Header.ANSWER -> {
                confirm(whole.first());
                inbox.answer(whole.second(), Message.of(body, 0, body.byteSize()));
            }
            default -> confirm(whole.first());
        }
    }
}
