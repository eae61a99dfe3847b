package io.rdmo.internal.cli.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmo.internal.cli.base.Terminal;
import io.rdmo.internal.history.print.Escapes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.Base64;
import java.util.HexFormat;

/** Writes each record as one line, through a buffer. Never holds a whole line, which may be six times the record. */
final class RecordPrinter {
    @SuppressWarnings("ArrayRecordComponent") // They are never compared.
    record RingRecord(long position, String endpoint, byte[] payload) {}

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

    /** Whether the caller should flush: enough bytes are buffered, or the output has closed. */
    boolean isDue() {
        return length >= FLUSH_BYTES || !open;
    }

    /** Writes the buffer, and returns whether every line so far was written. After a failure, writes nothing more. */
    boolean flush() throws IOException {
        int count = length;
        length = 0;
        if (open && count > 0) {
            // The output stays closed if the write throws.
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
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer bytes = ByteBuffer.wrap(payload);
        CharBuffer chars = CharBuffer.allocate(payload.length);
        while (bytes.hasRemaining()) {
            boolean isMalformed = decoder.decode(bytes, chars.clear(), true).isError();
            putText(chars.flip().toString());
            if (isMalformed) {
                putEscaped(bytes.get());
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
        String text = Escapes.utf8(payload);
        if (text != null) {
            put("\"text\":\"");
            putText(text);
        } else {
            put("\"base64\":\"");
            put(Base64.getEncoder().encodeToString(payload));
        }
        put("\"}");
    }

    /** Escapes the unprintable characters, but not the joiners, which emoji and some writing systems need. */
    private void putText(String text) throws IOException {
        int copied = 0;
        for (int at = 0, c; at < text.length(); at += Character.charCount(c)) {
            c = text.codePointAt(at);
            if (json && (c == '"' || c == '\\')) {
                put(text.substring(copied, at) + '\\');
                copied = at;
            } else if (!Escapes.isPrintable(c) && c != ZERO_WIDTH_NON_JOINER && c != ZERO_WIDTH_JOINER) {
                put(text.substring(copied, at));
                putUnprintable(Character.toString(c));
                copied = at + Character.charCount(c);
            }
        }
        put(text.substring(copied));
    }

    private void putUnprintable(String character) throws IOException {
        if (json) {
            put(Escapes.printable(character));
        } else {
            for (byte b : character.getBytes(UTF_8)) {
                putEscaped(b);
            }
        }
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
