package io.rdmo.internal.link;

import static io.rdmo.it.fuzz.FuzzTarget.require;

import io.rdmo.it.fuzz.FuzzTarget;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;

/** An input is a peer's messages, each after a byte of length. They get the right secret and checksum. */
public final class FragmentFuzz implements FuzzTarget {
    private static final long SECRET = 1;
    private static final int WINDOW = 4;
    private static final int CHECKED = 12;

    public FragmentFuzz(Path scratch) {}

    @Override
    public List<byte[]> seeds() throws IOException {
        Fragments peer = fragments(~SECRET, WINDOW);
        byte[] credit = emit(fragments(SECRET, WINDOW));
        peer.receive(MemorySegment.ofArray(credit), credit.length);
        for (int type = 0; type < 4; type++) {
            Frame.begin(peer.outgoing, type, type, 8 * type);
        }
        ByteArrayOutputStream input = new ByteArrayOutputStream();
        while (peer.isDue()) {
            byte[] message = emit(peer);
            input.write(message.length);
            input.writeBytes(message);
        }
        return List.of(input.toByteArray());
    }

    private static byte[] emit(Fragments from) {
        byte[] message = new byte[2 * Fragments.HEADER_BYTES];
        int length = from.prepare(MemorySegment.ofArray(message), message.length);
        from.sent(length);
        return Arrays.copyOf(message, length);
    }

    @Override
    public String run(byte[] input) throws IOException {
        Fragments own = fragments(SECRET, WINDOW);
        Frame frame = new Frame(own.incoming);
        int carried = 0;
        int framed = 0;
        try {
            for (int at = 0, end; at < input.length; at = end) {
                end = Math.min(input.length, at + 1 + Byte.toUnsignedInt(input[at]));
                byte[] message = seal(Arrays.copyOfRange(input, at + 1, end));
                carried += Math.max(0, message.length - Fragments.HEADER_BYTES);
                emit(own);
                own.receive(MemorySegment.ofArray(message), message.length);
                while (frame.next()) {
                    framed += Frame.HEADER_BYTES + frame.length();
                    require(framed + own.incoming.size() <= carried, "frames hold only bytes that were sent");
                    if (frame.type() > 0) {
                        require(frame.number(0) == frame.message().number(), "a body reads the same both ways");
                    }
                }
                own.grant();
            }
        } catch (ProtocolException e) {
            return "refused";
        }
        return framed > 0 ? "framed" : "waiting";
    }

    private static byte[] seal(byte[] message) {
        if (message.length >= CHECKED) {
            CRC32C crc = new CRC32C();
            crc.update(message, CHECKED, message.length - CHECKED);
            ByteBuffer.wrap(message)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putLong(~SECRET)
                    .putInt((int) crc.getValue());
        }
        return message;
    }

    private static Fragments fragments(long secret, int window) {
        return new Fragments(secret, window, new ByteQueue(), new Inflow(new ByteQueue()));
    }
}
