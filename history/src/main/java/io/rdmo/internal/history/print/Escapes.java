package io.rdmo.internal.history.print;

import static io.rdmo.internal.memory.Layouts.I8;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CoderResult;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Turns untrusted text or bytes into text that is safe to show on a terminal. */
public final class Escapes {
    private static final int PREVIEW_BYTES = 32;

    private Escapes() {}

    /** Decodes the bytes, or returns null if they are not valid UTF-8. */
    public static @Nullable String utf8(byte[] bytes) {
        CharBuffer chars = CharBuffer.allocate(bytes.length);
        CoderResult result = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes), chars, true);
        return result.isError() ? null : chars.flip().toString();
    }

    /** Decodes the payload, or returns null unless it is UTF-8 with only printable characters, tabs and line ends. */
    static @Nullable String text(byte[] payload) {
        String text = utf8(payload);
        return text != null && text.codePoints().allMatch(c -> isPrintable(c) || c == '\n' || c == '\r' || c == '\t')
                ? text
                : null;
    }

    /** Replaces each unprintable character with its JSON escape. One line of JSON therefore keeps its meaning. */
    public static String printable(String text) {
        StringBuilder out = new StringBuilder();
        int copied = 0;
        for (int at = 0, c; at < text.length(); at += Character.charCount(c)) {
            c = text.codePointAt(at);
            if (!isPrintable(c)) {
                out.append(text, copied, at);
                for (char half : Character.toChars(c)) {
                    out.append("\\u").append(HexFormat.of().toHexDigits(half));
                }
                copied = at + Character.charCount(c);
            }
        }
        return copied == 0 ? text : out.append(text, copied, text.length()).toString();
    }

    /** Adds the start of a payload, as quoted text or in hex, and its length if there is more. */
    static void preview(MemorySegment payload, StringBuilder out) {
        long length = payload.byteSize();
        long shown = Math.min(length, PREVIEW_BYTES);
        // A cut in the middle of a character would make text look like binary.
        for (int back = 0; back < 3 && shown < length && (payload.get(I8, shown) & 0xC0) == 0x80; back++) {
            shown--;
        }
        byte[] start = payload.asSlice(0, shown).toArray(JAVA_BYTE);
        String text = text(start);
        if (text != null) {
            out.append('"').append(JsonStringEncoder.getInstance().quoteAsString(text));
            out.append('"');
        } else {
            shown = Math.min(length, PREVIEW_BYTES / 2);
            out.append("0x").append(HexFormat.of().formatHex(start, 0, (int) shown));
        }
        if (shown < length) {
            out.append("... (").append(length).append(" bytes)");
        }
    }

    /** Returns false for control codes, marks that hide or reorder text, line separators and lone surrogates. */
    public static boolean isPrintable(int c) {
        if (c >= ' ' && c <= '~') {
            return true;
        }
        return switch (Character.getType(c)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> false;
            default -> true;
        };
    }
}
