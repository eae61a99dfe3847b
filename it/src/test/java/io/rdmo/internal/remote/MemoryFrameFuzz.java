package io.rdmo.internal.remote;

import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.internal.backend.LocalTarget;
import io.rdmo.internal.backend.RingFeed;
import io.rdmo.internal.link.Denied;
import io.rdmo.internal.link.Link;
import io.rdmo.internal.link.LoopbackLinks;
import io.rdmo.internal.link.Message;
import io.rdmo.internal.memory.RegionShape;
import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.protocol.Answer;
import io.rdmo.internal.protocol.MemoryFrames;
import io.rdmo.internal.protocol.ReaderCall;
import io.rdmo.internal.protocol.ReaderCall.Kind;
import io.rdmo.internal.protocol.RingFrames;
import io.rdmo.internal.store.Directory;
import io.rdmo.internal.store.ExposedBuffer;
import io.rdmo.internal.store.ExposedLocation;
import io.rdmo.internal.store.RingFile;
import io.rdmo.internal.store.RingHeader;
import io.rdmo.internal.store.StoredRegion;
import io.rdmo.it.fuzz.FuzzTarget;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;

/**
 * An input is a byte that picks a ring or a plain region, and then what a worker sends the host that exposes it. The
 * worker may write over the ring's header too, so the host's readers meet any damage.
 */
public final class MemoryFrameFuzz implements FuzzTarget {
    private static final int SIZE = 512;
    private static final int MARGIN = 64;
    private static final int FRAME_HEADER = 16;
    private static final byte CANARY = 0x5a;
    private static final MemorySegment CANARIES =
            MemorySegment.ofArray(new byte[MARGIN]).fill(CANARY);

    private final LoopbackLinks links = new LoopbackLinks();
    private final LocalTarget target;
    private final ByteBuffer answers = RingFrames.buffer(1 << 20);

    public MemoryFrameFuzz(Path scratch) throws IOException {
        target = new LocalTarget(Directory.open(scratch).target("t"));
    }

    @Override
    public List<byte[]> seeds() {
        long record = RingLayout.frame(1, 8);
        byte[] records = frame(MemoryFrames.WRITE, RingLayout.DATA, record, 7, record, 8, record, 9);
        byte[] tail = frame(MemoryFrames.STORE, 0, RingLayout.CLAIM, 48, RingLayout.TAIL, 48);
        return List.of(
                join(
                        0,
                        records,
                        tail,
                        frame(MemoryFrames.FETCH, 0, 0, SIZE - 8),
                        frame(MemoryFrames.READ, 3, SIZE - 3),
                        frame(MemoryFrames.CONFIRM, 0),
                        frame(MemoryFrames.FORCE, 0),
                        frame(MemoryFrames.DROPPED, 0)),
                join(0, frame(MemoryFrames.WRITE, SIZE - 7, 1)),
                // Longer than a link reads ahead, so it is received straight into the memory.
                join(0, frame(MemoryFrames.WRITE, 0, new long[SIZE / Long.BYTES])),
                join(0, call(Kind.LIST, "", 0)),
                // The worker wipes out the table, so that an open reader's name comes to another slot.
                join(
                        1,
                        call(Kind.CREATE, "a", 0),
                        call(Kind.OPEN, "a", RingFeed.FIRST),
                        frame(MemoryFrames.STORE, 0, RingLayout.VERSION, 1, RingLayout.HEAD, 0),
                        call(Kind.CREATE, "b", 0),
                        call(Kind.CREATE, "a", 0),
                        call(Kind.OPEN, "a", RingFeed.FIRST)),
                join(
                        1,
                        records,
                        tail,
                        call(Kind.PEEK, "", 16),
                        call(Kind.OPEN, "", RingFeed.FIRST),
                        call(Kind.NEXT, "", 0),
                        call(Kind.RELEASE, "", 32),
                        call(Kind.CLOSE, "", 32),
                        call(Kind.OPEN, "", 32),
                        frame(MemoryFrames.HELD, 0)),
                join(
                        1,
                        call(Kind.CREATE, "a", 0),
                        records,
                        tail,
                        call(Kind.CREATE_AT_TAIL, "b", 0),
                        call(Kind.OPEN, "a", RingFeed.FIRST),
                        call(Kind.NEXT, "a", 0),
                        frame(MemoryFrames.STORE, 0, RingLayout.HEAD, RingLayout.NAMED),
                        call(Kind.RELEASE, "a", 48),
                        call(Kind.LIST, "", 0),
                        call(Kind.DROP, "b", 0),
                        call(Kind.DROP, "a", 0)));
    }

    private static byte[] call(Kind kind, String reader, long position) {
        return frame(MemoryFrames.READER, 0, new ReaderCall(kind, reader, position, position).toMessage());
    }

    private static byte[] frame(int type, long channel, long... numbers) {
        Message body = new Message();
        for (long number : numbers) {
            body.put(number);
        }
        return frame(type, channel, body);
    }

    private static byte[] frame(int type, long channel, Message message) {
        byte[] body = message.toArray();
        ByteBuffer frame = ByteBuffer.allocate(FRAME_HEADER + body.length);
        frame.order(ByteOrder.LITTLE_ENDIAN)
                .putInt(body.length)
                .putInt(type)
                .putLong(channel)
                .put(body);
        return frame.array();
    }

    private static byte[] join(int isRing, byte[]... frames) {
        ByteArrayOutputStream input = new ByteArrayOutputStream();
        input.write(isRing);
        List.of(frames).forEach(input::writeBytes);
        return input.toByteArray();
    }

    @Override
    public String run(byte[] input) throws IOException {
        if (input.length == 0) {
            return "ended";
        }
        MemorySegment around =
                Arena.ofAuto().allocate(SIZE + 2 * MARGIN, Long.BYTES).fill(CANARY);
        MemorySegment memory = around.asSlice(MARGIN, SIZE).fill((byte) 0);
        RingHeader.makeOrAdopt(memory, StoredRegion.NO_FILE);
        RingHeader.stamp(memory, 1);
        RegionShape shape = new RegionShape(1, SIZE, RegionShape.Kind.of(input[0] & 1));
        try (ExposedBuffer exposed = ExposedBuffer.of(memory);
                SocketChannel worker = links.connectPeer();
                Link link = links.accept()) {
            StoredRegion region = new StoredRegion(
                    "events", shape, StoredRegion.NO_FILE, true, new ExposedLocation(exposed.id(), 0, "host"));
            worker.write(ByteBuffer.wrap(input, 1, input.length - 1));
            worker.shutdownOutput();
            String outcome = serve(link, memory, region);
            require(around.asSlice(0, MARGIN).mismatch(CANARIES) < 0, "nothing is written before the span");
            require(around.asSlice(MARGIN + SIZE).mismatch(CANARIES) < 0, "nothing is written after the span");
            try (RingFile ring = RingFile.confined(region)) {
                require(!ring.hasReader(), "the end of a link frees every place");
            }
            return hasDeclined(worker, input.length) && outcome.equals("ended") ? "declined" : outcome;
        }
    }

    private String serve(Link link, MemorySegment memory, StoredRegion region) {
        try (HostedReaders readers = new HostedReaders(target, region)) {
            require(MemoryServer.serve(link, memory, readers, () -> {}, _ -> {}), "only a drop ends it in peace");
            return "dropped";
        } catch (ProtocolException e) {
            require(e.getMessage().matches("the (worker|peer) .*"), "a refusal says who did what, unlike " + e);
            return "refused";
        } catch (IOException e) {
            require("it has closed the connection".equals(e.getMessage()), "nothing else ends a link, unlike " + e);
            return "ended";
        }
    }

    /** Checks the host's answers, and returns whether any is a failure. */
    private boolean hasDeclined(SocketChannel worker, int inputBytes) throws IOException {
        worker.configureBlocking(false);
        worker.read(answers.clear());
        require(answers.position() <= 128 * inputBytes, "the answers are in proportion to the questions");
        boolean hasDeclined = false;
        for (answers.flip(); answers.remaining() >= FRAME_HEADER; ) {
            int length = answers.getInt();
            int type = answers.getInt();
            answers.getLong();
            require(length <= MemoryFrames.MAX_PART_BYTES, "no answer is longer than a part");
            if (length > answers.remaining()) {
                break;
            }
            Message body = Message.of(MemorySegment.ofBuffer(answers), 0, length);
            answers.position(answers.position() + length);
            try {
                if (type == MemoryFrames.DONE && length > 0) {
                    Answer.result(body);
                }
            } catch (Denied | IllegalArgumentException e) {
                require(
                        e.getMessage().matches("(?s).*(ring events|reader).*"),
                        "a failure names its cause, unlike " + e);
                hasDeclined = true;
            }
        }
        return hasDeclined;
    }
}
