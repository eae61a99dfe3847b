package io.rdmo.internal.cli.script;

import com.fasterxml.jackson.core.JsonEncoding;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.ByteSourceJsonBootstrapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;

/**
 * A script's characters, a line at a time: {@link #read} ends where the line does. Never holds a whole line. Unlike an
 * InputStreamReader, delivers every character before a bad byte, so the parser knows which field has the fault.
 */
final class ScriptText extends Reader {
    /** Fits 8 MiB of text with every byte written as a six-character escape, spread over 65,536 entries. */
    static final int LINE_CHARS = 64 << 20;

    private static final int BUFFER = 64 << 10;
    private static final char BYTE_ORDER_MARK = 0xFEFF;

    /** The input is not text that a script may hold. */
    static final class BadText extends IOException {
        BadText(String reason) {
            super(reason);
        }
    }

    /** Runs before each read that may have to wait for the input. */
    interface QuietListener {
        void onQuiet(boolean isBetweenLines) throws IOException;
    }

    private final InputStream in;
    private final QuietListener listener;
    private final ByteBuffer bytes = ByteBuffer.allocate(BUFFER).flip();
    private final CharBuffer chars = CharBuffer.allocate(BUFFER).flip();
    private final CharsetDecoder decoder;
    private boolean inputEnded;
    private boolean undecodable;
    private boolean inLine;
    private boolean afterCarriageReturn;
    private long line;
    private long lineChars;
    private long digest;

    ScriptText(InputStream in, QuietListener listener) throws IOException {
        this.in = in;
        this.listener = listener;
        while (bytes.remaining() < 2 && !inputEnded) {
            readBytes();
        }
        // Jackson looks at four bytes. Two tell UTF-8 from UTF-16, and a quiet stream may have no more.
        byte[] head = {' ', ' ', ' ', ' '};
        bytes.get(0, head, 0, Math.min(2, bytes.remaining()));
        IOContext context = new IOContext(null, null, null, null, ContentReference.unknown(), false);
        JsonEncoding encoding = new ByteSourceJsonBootstrapper(context, head, 0, head.length).detectEncoding();
        decoder = Charset.forName(encoding.getJavaName()).newDecoder();
    }

    /** The number of the current line, from 1. At the end of the input, the number of lines. */
    long line() {
        return line;
    }

    /** Skips the rest of the current line, and returns the checkpoint at its end. */
    ScriptCheckpoint endLine() throws IOException {
        while (inLine) {
            takeFromLine(BUFFER);
        }
        return ScriptCheckpoint.of(line, digest);
    }

    /** Skips the rest of the current line, and returns whether there is another line. */
    boolean nextLine() throws IOException {
        endLine();
        if (afterCarriageReturn) {
            skipIfNext('\n');
            afterCarriageReturn = false;
        }
        // Any line may start with a byte-order mark, because scripts get concatenated.
        skipIfNext(BYTE_ORDER_MARK);
        inLine = fill() || undecodable;
        if (inLine) {
            line++;
            lineChars = 0;
        }
        return inLine;
    }

    @Override
    public int read(char[] into, int start, int length) throws IOException {
        int count = inLine ? takeFromLine(length) : 0;
        if (count == 0) {
            return inLine ? 0 : -1;
        }
        chars.get(chars.position() - count, into, start, count);
        return count;
    }

    /** Consumes up to {@code most} characters of the line, and returns how many. Returns 0 at the line's end. */
    private int takeFromLine(int most) throws IOException {
        if (!fill()) {
            if (undecodable) {
                throw new BadText("the bytes are not valid " + decoder.charset() + ": save the script as UTF-8");
            }
            inLine = false;
            return 0;
        }
        char[] array = chars.array();
        int start = chars.position();
        if (isLineEnd(array[start])) {
            afterCarriageReturn = chars.get() == '\r';
            inLine = false;
            return 0;
        }
        int limit = start + Math.min(most, chars.remaining());
        int end = start;
        while (end < limit && !isLineEnd(array[end])) {
            digest = digest * 31 + array[end++];
        }
        chars.position(end);
        lineChars += end - start;
        if (lineChars > LINE_CHARS) {
            throw new BadText("the line is longer than the limit of " + (LINE_CHARS >> 20) + " Mi characters");
        }
        return end - start;
    }

    private static boolean isLineEnd(char c) {
        return c == '\n' || c == '\r';
    }

    private void skipIfNext(char c) throws IOException {
        if (fill() && chars.get(chars.position()) == c) {
            chars.get();
        }
    }

    /** Returns whether there is a character to take. Waits for input only when no character is buffered. */
    private boolean fill() throws IOException {
        while (!chars.hasRemaining() && !undecodable) {
            undecodable = decoder.decode(bytes, chars.clear(), inputEnded).isError();
            if (!chars.flip().hasRemaining() && !undecodable) {
                if (inputEnded) {
                    break;
                }
                readBytes();
            }
        }
        return chars.hasRemaining();
    }

    private void readBytes() throws IOException {
        if (in.available() == 0) {
            listener.onQuiet(!inLine);
        }
        bytes.compact();
        int count = in.read(bytes.array(), bytes.position(), bytes.remaining());
        inputEnded = count < 0;
        bytes.position(bytes.position() + Math.max(0, count)).flip();
    }

    /** Leaves the input open, because each line's parser closes this reader. */
    @Override
    public void close() {}
}
