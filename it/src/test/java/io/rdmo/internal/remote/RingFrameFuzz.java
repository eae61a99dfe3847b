package io.rdmo.internal.remote;

import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.protocol.RingFrames.Header;
import io.rdmo.internal.store.RingChunk;
import io.rdmo.it.fuzz.FuzzTarget;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** An input is what a worker sends a ring's remote reader, which gets it a few bytes at a time. */
public final class RingFrameFuzz implements FuzzTarget {
    private static final long LIMIT = 4096;

    public RingFrameFuzz(Path scratch) {}

    @Override
    public List<byte[]> seeds() {
        byte[] bytes = new byte[5 * Header.BYTES + 24];
        ByteBuffer frames = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        frames.put(new Header(Header.RECORDS, 16, 0, 0).toBuffer())
                .putLong(RingLayout.frame(1, 8))
                .putLong(7);
        frames.put(new Header(Header.RELEASED, 0, 16, 0).toBuffer());
        frames.put(new Header(Header.OVERTAKEN, 0, 16, 64).toBuffer());
        frames.put(new Header(Header.STALLED, 0, 1, 0).toBuffer());
        frames.put(new Header(Header.ANSWER, 8, 16, 1).toBuffer()).putLong(0);
        return List.of(bytes, Arrays.copyOfRange(bytes, Header.BYTES + 16, bytes.length));
    }

    @Override
    public String run(byte[] input) throws IOException {
        RingInbox inbox = new RingInbox();
        RingReceiver receiver = new RingReceiver(inbox);
        receiver.restart(0);
        ByteBuffer rest = ByteBuffer.wrap(input);
        try {
            while (true) {
                require(receiver.receive(into -> trickle(rest, into), 0, LIMIT), "each read takes some bytes");
            }
        } catch (ProtocolException e) {
            return "refused";
        } catch (EOFException e) {
            return hasRuns(inbox) ? "records" : "empty";
        }
    }

    private static int trickle(ByteBuffer from, ByteBuffer into) {
        int count = Math.min(11, Math.min(from.remaining(), into.remaining()));
        into.put(from.slice(from.position(), count));
        from.position(from.position() + count);
        return count == 0 && !from.hasRemaining() ? -1 : count;
    }

    private static boolean hasRuns(RingInbox inbox) {
        long end = 0;
        for (RingChunk item = inbox.poll(); item != null; item = inbox.poll()) {
            if (item instanceof RingChunk.Run(long start, MemorySegment records)) {
                require(start >= end && end < LIMIT, "runs come in order, and only as far as they were asked for");
                require(records.address() % Long.BYTES == 0, "a run is aligned");
                end = start + records.byteSize();
            }
        }
        return end > 0;
    }
}
