package io.rdmo.internal.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A sequence of unnamed fields. A number is a little-endian i64. Bytes and text are a u32 length, then that many bytes.
 * An instance is either for building or for reading.
 */
public final class Message {
    private static final int LONGEST_TEXT = 8192;

    @FunctionalInterface
    public interface Reader<T> {
        T read(Message from) throws IOException;
    }

    private ByteBuffer bytes;

    public Message() {
        this(new byte[64]);
    }

    Message(byte[] array) {
        bytes = ByteBuffer.wrap(array).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Returns a message that reads a copy of the given bytes. */
    public static Message of(MemorySegment source, long start, long length) {
        return new Message(source.asSlice(start, length).toArray(ValueLayout.JAVA_BYTE));
    }

    public Message put(long number) {
        room(Long.BYTES).putLong(number);
        return this;
    }

    public Message put(boolean flag) {
        return put(flag ? 1 : 0);
    }

    public Message put(String text) {
        return put(text.getBytes(UTF_8));
    }

    public Message put(byte[] array) {
        room(Integer.BYTES + array.length).putInt(array.length).put(array);
        return this;
    }

    /** Puts the number of values, and then each value. */
    public <T> Message putList(List<T> values, BiConsumer<Message, T> writer) {
        put(values.size());
        values.forEach(value -> writer.accept(this, value));
        return this;
    }

    /** Puts whether there is a value, and then the value if there is one. */
    public <T> Message putOptional(@Nullable T value, BiConsumer<Message, T> writer) {
        put(value != null);
        if (value != null) {
            writer.accept(this, value);
        }
        return this;
    }

    private ByteBuffer room(int needed) {
        if (bytes.remaining() < needed) {
            bytes = ByteBuffer.allocate(Math.max(2 * bytes.capacity(), bytes.position() + needed))
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(bytes.flip());
        }
        return bytes;
    }

    /** Returns the fields that have been put, as bytes. */
    public byte[] toArray() {
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    /** Returns the fields that have been put after their u32 length, as a {@link Wire} carries them. */
    public ByteBuffer framed() {
        int length = bytes.position();
        ByteBuffer framed = ByteBuffer.allocate(Integer.BYTES + length).order(ByteOrder.LITTLE_ENDIAN);
        return framed.putInt(length).put(bytes.array(), 0, length).flip();
    }

    public long number() throws IOException {
        require(Long.BYTES);
        return bytes.getLong();
    }

    /** Reads a number, and throws unless it is from {@code least} through {@code most}. */
    public int number(int least, int most) throws IOException {
        long number = number();
        if (number < least || number > most) {
            throw new ProtocolException("the peer sent " + number + " where " + least + " to " + most + " belongs");
        }
        return (int) number;
    }

    public boolean flag() throws IOException {
        return number(0, 1) == 1;
    }

    /** Reads text, and makes it safe to log or print, whatever the peer sent. */
    public String text() throws IOException {
        return printable(new String(bytes(), UTF_8), LONGEST_TEXT);
    }

    public byte[] bytes() throws IOException {
        require(Integer.BYTES);
        int length = bytes.getInt();
        require(length);
        byte[] array = new byte[length];
        bytes.get(array);
        return array;
    }

    /** Reads what {@link #putList} has put. Each value takes bytes, so the message's length limits the list's. */
    public <T> List<T> list(Reader<T> reader) throws IOException {
        List<T> values = new ArrayList<>();
        for (int left = number(0, bytes.limit()); left > 0; left--) {
            values.add(reader.read(this));
        }
        return values;
    }

    public <T> Optional<T> optional(Reader<T> reader) throws IOException {
        return flag() ? Optional.of(reader.read(this)) : Optional.empty();
    }

    private void require(int length) throws ProtocolException {
        if (length < 0 || length > bytes.remaining()) {
            throw new ProtocolException("the peer sent a message that is cut short");
        }
    }

    static String printable(String text, int longest) {
        return text.substring(0, Math.min(text.length(), longest)).replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
    }
}
