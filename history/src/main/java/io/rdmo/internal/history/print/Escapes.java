package io.rdmo.internal.history.print;

import static io.rdmo.internal.memory.Layouts.I8;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Anyone's text or bytes, in forms that are safe on a terminal and inside a JSON string. */
public final class Escapes {
    private static final int PREVIEW_BYTES = 32;

    private Escapes() {}

    /** The payload as text, unless it is not UTF-8, or has an unprintable character other than a tab or a line end. */
    static @Nullable String text(byte[] payload) {
        if (!mayBeText(payload)) {
            return null;
        }
        try {
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(payload)).toString();
            for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
                int c = text.codePointAt(at);
                if (!isPrintable(c) && c != '\n' && c != '\r' && c != '\t') {
                    return null;
                }
            }
            return text;
        } catch (CharacterCodingException binary) {
            return null;
        }
    }

    /** Whether it is worth decoding: most binary payloads soon have a control code. */
    private static boolean mayBeText(byte[] payload) {
        for (byte b : payload) {
            if (b >= 0 && b < '\t') {
                return false;
            }
        }
        return true;
    }

    /** Adds any text as a JSON string. */
    static StringBuilder quote(String text, StringBuilder out) {
        out.append('"');
        for (int at = 0, c; at < text.length(); at += Character.charCount(c)) {
            c = text.codePointAt(at);
            switch (c) {
                case '"', '\\' -> out.append('\\').append((char) c);
                case '\n' -> out.append("\\n");
                case '\r' -> out.append("\\r");
                case '\t' -> out.append("\\t");
                default -> escapeIfUnprintable(c, out);
            }
        }
        return out.append('"');
    }

    /** Adds any text with no quotes. */
    public static void plain(String text, StringBuilder out) {
        text.codePoints().forEach(c -> escapeIfUnprintable(c, out));
    }

    private static void escapeIfUnprintable(int c, StringBuilder out) {
        if (isPrintable(c)) {
            out.appendCodePoint(c);
            return;
        }
        for (char half : Character.toChars(c)) {
            out.append("\\u").append(HexFormat.of().toHexDigits(half));
        }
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
            quote(text, out);
        } else {
            shown = Math.min(length, PREVIEW_BYTES / 2);
            out.append("0x").append(HexFormat.of().formatHex(start, 0, (int) shown));
        }
        if (shown < length) {
            out.append("... (").append(length).append(" bytes)");
        }
    }

    private static boolean isPrintable(int c) {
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
