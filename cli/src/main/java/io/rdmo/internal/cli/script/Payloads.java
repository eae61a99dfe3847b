package io.rdmo.internal.cli.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.request.Limits;
import io.rdmo.internal.store.Names;
import java.nio.CharBuffer;
import java.util.Base64;
import java.util.HexFormat;

/** Decodes text, hex and base64 payloads. Throws {@link IllegalArgumentException} rather than guess at a byte. */
final class Payloads {
    static final String TOO_LARGE = "TOO_LARGE: a payload may have at most " + (Limits.PAYLOAD_BYTES >> 20) + " MiB";

    private Payloads() {}

    static byte[] decode(String encoding, CharBuffer chars) {
        byte[] payload = switch (encoding) {
            case "text" -> text(chars);
            case "hex" -> hex(chars);
            case "base64" -> base64(chars);
            default -> throw new IllegalStateException(encoding + " is not an encoding");
        };
        requireFit(payload.length);
        return payload;
    }

    private static byte[] text(CharBuffer chars) {
        requireFit(chars.length());
        String text = chars.toString();
        for (int at = 0; at < text.length(); ) {
            int codePoint = text.codePointAt(at);
            if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
                throw badCharacter(chars, at, "is half of a surrogate pair, which UTF-8 cannot hold");
            }
            at += Character.charCount(codePoint);
        }
        return text.getBytes(UTF_8);
    }

    private static byte[] hex(CharBuffer chars) {
        for (int at = 0; at < chars.length(); at++) {
            if (!HexFormat.isHexDigit(chars.get(at))) {
                throw badCharacter(chars, at, "is not a hex digit");
            }
        }
        if (chars.length() % 2 != 0) {
            throw new IllegalArgumentException("it has an odd number of digits, and a byte takes two");
        }
        return HexFormat.of().parseHex(chars);
    }

    private static byte[] base64(CharBuffer chars) {
        for (int at = 0; at < chars.length(); at++) {
            char c = chars.get(at);
            if (c > 'z' || !(Character.isLetterOrDigit(c) || c == '+' || c == '/' || c == '=')) {
                throw badCharacter(chars, at, "is not one of base64's A-Z a-z 0-9 + / =");
            }
        }
        try {
            return Base64.getDecoder().decode(chars.toString());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("its length or padding is not that of base64", e);
        }
    }

    private static void requireFit(int length) {
        if (length > Limits.PAYLOAD_BYTES) {
            throw new IllegalArgumentException(TOO_LARGE);
        }
    }

    private static IllegalArgumentException badCharacter(CharBuffer chars, int at, String reason) {
        return new IllegalArgumentException(
                "character " + (at + 1) + ", " + Names.quote(String.valueOf(chars.get(at))) + ", " + reason);
    }
}
