package io.rdmo.internal.cli.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.cli.ring.RecordSource.RingRecord;
import java.io.IOException;
import java.util.Base64;
import java.util.HexFormat;

/** Writes each record as one line, through a buffer. It never holds a whole line, which may be six times a record. */
final class RecordPrinter {
    private static final int FLUSH_BYTES = 64 << 10;
    private static final int ZERO_WIDTH_NON_JOINER = 0x200C;
    private static final int ZERO_WIDTH_JOINER = 0x200D;

    private final Terminal terminal;
    private final boolean json;
    private final byte[] buffer = new byte[2 * FLUSH_BYTES];
    private int length;
    private boolean open = true;

    RecordPrinter(Terminal terminal, boolean json) {
        this.terminal = terminal;
        this.json = json;
    }

    void print(RingRecord record) throws IOException {
        if (json) {
            putJson(record);
        } else if (terminal.isScreen()) {
            putForScreen(record.payload());
        } else {
            putForPipe(record.payload());
        }
        put('\n');
    }

    /** Whether enough has gathered for a write. */
    boolean isDue() {
        return length >= FLUSH_BYTES || !open;
    }

    /** Returns whether all that was ever printed has been written. Once it has not, nothing more is. */
    boolean flush() throws IOException {
        int count = length;
        length = 0;
        if (open && count > 0) {
            // Stays so if the write throws.
            open = false;
            open = terminal.write(buffer, count);
        }
        return open;
    }

    private void putForPipe(byte[] payload) throws IOException {
        for (byte b : payload) {
            if (b == '\n' || b == '\r') {
                putEscaped(b);
            } else {
                put(b);
            }
        }
    }

    private void putForScreen(byte[] payload) throws IOException {
        for (int at = 0; at < payload.length; ) {
            int character = Utf8.characterAt(payload, at);
            boolean shown = character != Utf8.INVALID && isPrintable(character);
            for (int end = at + Utf8.width(character); at < end; at++) {
                if (shown) {
                    put(payload[at]);
                } else {
                    putEscaped(payload[at]);
                }
            }
        }
    }

    private void putEscaped(byte b) throws IOException {
        put(
                switch (b) {
                    case '\n' -> "\\n";
                    case '\r' -> "\\r";
                    case '\t' -> "\\t";
                    default -> "\\x" + HexFormat.of().toHexDigits(b);
                });
    }

    private void putJson(RingRecord record) throws IOException {
        byte[] payload = record.payload();
        // No character of a name needs an escape.
        put("{\"position\":" + record.position() + ",\"endpoint\":\"" + record.endpoint() + "\",");
        if (Utf8.isText(payload)) {
            put("\"text\":\"");
            putJsonText(payload);
        } else {
            put("\"base64\":\"");
            put(Base64.getEncoder().encodeToString(payload));
        }
        put("\"}");
    }

    private void putJsonText(byte[] text) throws IOException {
        for (int at = 0; at < text.length; ) {
            int character = Utf8.characterAt(text, at);
            int end = at + Utf8.width(character);
            if (character == '"' || character == '\\') {
                put('\\');
            }
            if (isPrintable(character)) {
                for (int i = at; i < end; i++) {
                    put(text[i]);
                }
            } else {
                for (char half : Character.toChars(character)) {
                    put("\\u" + HexFormat.of().toHexDigits(half));
                }
            }
            at = end;
        }
    }

    /** The joiners are part of the spelling of some scripts, and of emoji. */
    private static boolean isPrintable(int character) {
        return switch (Character.getType(character)) {
            case Character.CONTROL, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> false;
            case Character.FORMAT -> character == ZERO_WIDTH_NON_JOINER || character == ZERO_WIDTH_JOINER;
            default -> true;
        };
    }

    private void put(String text) throws IOException {
        for (byte b : text.getBytes(UTF_8)) {
            put(b);
        }
    }

    private void put(int b) throws IOException {
        if (length == buffer.length) {
            flush();
        }
        buffer[length++] = (byte) b;
    }
}
