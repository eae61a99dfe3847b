package io.rdmo.internal.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmo.internal.ops.AppendOperands;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** A request as a test states it. A payload is text with one byte to a character, so that failures are legible. */
public sealed interface Call {
    Call FLUSH = new Flush();

    record Append(AppendOperands pointer, String payload) implements Call {}

    record Scatter(List<Entry> entries) implements Call {}

    record Entry(int region, long offset, String payload) {}

    record Guarded(int region, long offset, Scatter scatter) implements Call {}

    record Push(int ring, String payload) implements Call {}

    record Add(int region, long offset, long value) implements Call {}

    record Flush() implements Call {}

    record Fenced(Call call) implements Call {}

    /** A call that runs only if the word holds the value. */
    record When(int region, long offset, long value, Call call) implements Call {}

    /** A call that asks for its result in that slot. */
    record Asking(int slot, Call call) implements Call {}

    /** The call without its fence, its condition and its slot. */
    static Call bare(Call call) {
        return switch (call) {
            case Fenced(Call inner) -> bare(inner);
            case When when -> bare(when.call);
            case Asking asking -> bare(asking.call);
            default -> call;
        };
    }

    static Call when(int region, long offset, long value, Call call) {
        return new When(region, offset, value, call);
    }

    static Call asking(int slot, Call call) {
        return new Asking(slot, call);
    }

    static Call append(AppendOperands pointer, String payload) {
        return new Append(pointer, payload);
    }

    static Call scatter(Entry... entries) {
        return new Scatter(List.of(entries));
    }

    /** A scatter of one entry. */
    static Call put(int region, long offset, String payload) {
        return scatter(entry(region, offset, payload));
    }

    static Entry entry(int region, long offset, String payload) {
        return new Entry(region, offset, payload);
    }

    /** A scatter under the guard at that place. */
    static Call guarded(int region, long offset, Entry... entries) {
        return new Guarded(region, offset, new Scatter(List.of(entries)));
    }

    static Call push(int ring, String payload) {
        return new Push(ring, payload);
    }

    static Call add(int region, long offset, long value) {
        return new Add(region, offset, value);
    }

    static Call fenced(Call call) {
        return new Fenced(call);
    }

    /** The payload that stores a little-endian word. */
    static String word(long value) {
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        return text(bytes.putLong(value).array());
    }

    static byte[] bytes(String payload) {
        return payload.getBytes(ISO_8859_1);
    }

    static String text(byte[] bytes) {
        return new String(bytes, ISO_8859_1);
    }
}
