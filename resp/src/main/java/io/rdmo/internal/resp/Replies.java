package io.rdmo.internal.resp;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ReferenceCountUtil;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A connection's answers that have not been handed to Netty yet. The thread that has the session uses it. */
final class Replies {
    private static final int LONGEST_ERROR = 1000;
    private static final short CRLF = ('\r' << 8) | '\n';
    private static final int LONGEST_LINE = 23;

    private final ByteBufAllocator allocator;
    private final OutputMemory memory;
    private final byte[] digits = new byte[LONGEST_LINE];
    private @Nullable ByteBuf buffer;
    private long reservedBytes;

    /** Whether the client has asked for RESP3. */
    boolean isResp3;

    Replies(ByteBufAllocator allocator, OutputMemory memory) {
        this.allocator = allocator;
        this.memory = memory;
    }

    private ByteBuf out() {
        if (buffer == null) {
            buffer = allocator.ioBuffer();
        }
        return buffer;
    }

    int bytes() {
        return buffer == null ? 0 : buffer.readableBytes();
    }

    /** Call it before a value that may be large is read. Returns false if all clients' answers leave no room for it. */
    boolean tryReserve(long more) {
        if (bytes() + more <= Limits.OWN_UNREAD_BYTES) {
            return true;
        }
        boolean hasRoom = memory.tryTake(more);
        reservedBytes += hasRoom ? more : 0;
        return hasRoom;
    }

    /** Returns the answers so far, for the caller to release, or null if there are none. */
    @Nullable
    ByteBuf take() {
        if (reservedBytes > 0) {
            memory.release(reservedBytes);
            reservedBytes = 0;
        }
        ByteBuf taken = buffer;
        buffer = null;
        return taken;
    }

    void ok() {
        status("OK");
    }

    void status(String word) {
        out().writeByte('+').writeCharSequence(word, US_ASCII);
        out().writeShort(CRLF);
    }

    /** An error may quote a client's bytes, which must neither end the line nor steer a terminal. */
    void error(RespError error) {
        String text = error.text();
        ByteBuf out = out().writeByte('-');
        for (int at = 0; at < Math.min(text.length(), LONGEST_ERROR); at++) {
            char c = text.charAt(at);
            out.writeByte(c >= ' ' && c <= '~' ? c : '?');
        }
        out.writeShort(CRLF);
    }

    void integer(long value) {
        line(':', value);
    }

    void array(int size) {
        line('*', size);
    }

    void map(int pairs) {
        line(isResp3 ? '%' : '*', isResp3 ? pairs : 2L * pairs);
    }

    void nil() {
        out().writeCharSequence(isResp3 ? "_\r\n" : "$-1\r\n", US_ASCII);
    }

    void bulk(String text) {
        bulk(MemorySegment.ofArray(text.getBytes(UTF_8)));
    }

    void bulk(MemorySegment bytes) {
        line('$', bytes.byteSize());
        out().ensureWritable((int) bytes.byteSize() + Short.BYTES)
                .writeBytes(bytes.asByteBuffer())
                .writeShort(CRLF);
    }

    /** Adds an array whose elements were written elsewhere, since their number was not known at first. */
    void array(int size, Replies elements) {
        array(size);
        if (elements.buffer != null) {
            out().writeBytes(elements.buffer);
        }
        reservedBytes += elements.reservedBytes;
        elements.reservedBytes = 0;
    }

    Replies newElements() {
        return new Replies(allocator, memory);
    }

    void discard() {
        ReferenceCountUtil.release(take());
    }

    private void line(char type, long value) {
        int at = digits.length;
        digits[--at] = '\n';
        digits[--at] = '\r';
        long rest = value;
        do {
            digits[--at] = (byte) ('0' + Math.abs(rest % 10));
            rest /= 10;
        } while (rest != 0);
        if (value < 0) {
            digits[--at] = '-';
        }
        digits[--at] = (byte) type;
        out().writeBytes(digits, at, digits.length - at);
    }
}
