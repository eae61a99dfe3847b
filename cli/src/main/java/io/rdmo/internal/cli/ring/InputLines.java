package io.rdmo.internal.cli.ring;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.stream.IntStream;

/** An input's lines, as bytes in no particular encoding. A line ends at LF, at CRLF or at the end of the input. */
final class InputLines {
    private static final int FIRST_BUFFER_BYTES = 64 << 10;

    private final InputStream in;
    private final int limit;
    private final Runnable onQuiet;
    private byte[] buffer = new byte[FIRST_BUFFER_BYTES];
    private int start;
    private int length;
    private int nextStart;
    private int filled;
    private boolean ended;

    /**
     * @param limit a longer line is cut short, though still over the limit, and the caller must then stop reading
     * @param onQuiet runs before each read that may have to wait for the input
     */
    InputLines(InputStream in, int limit, Runnable onQuiet) {
        this.in = in;
        this.limit = limit;
        this.onQuiet = onQuiet;
    }

    /** Moves to the next line, and returns whether there is one. */
    boolean next() throws IOException {
        start = nextStart;
        length = 0;
        while (true) {
            int end = start + length;
            while (end < filled && buffer[end] != '\n') {
                end++;
            }
            length = end - start;
            if (end < filled) {
                nextStart = end + 1;
                length -= length > 0 && buffer[end - 1] == '\r' ? 1 : 0;
                return true;
            }
            // One byte over the limit may yet turn out to be the CR of a CRLF.
            if (ended || length > limit + 1) {
                nextStart = end;
                return length > 0;
            }
            read();
        }
    }

    private void read() throws IOException {
        if (start > 0) {
            System.arraycopy(buffer, start, buffer, 0, length);
            start = 0;
            filled = length;
        } else if (filled == buffer.length) {
            buffer = Arrays.copyOf(buffer, Math.min(2 * filled, limit + 2));
        }
        if (in.available() == 0) {
            onQuiet.run();
        }
        int count = in.read(buffer, filled, buffer.length - filled);
        ended = count < 0;
        filled += Math.max(0, count);
    }

    /** The array that holds the current line from {@link #start}, valid until {@link #next}. */
    byte[] buffer() {
        return buffer;
    }

    int start() {
        return start;
    }

    /** The length of the current line, without its ending. */
    int length() {
        return length;
    }

    boolean contains(byte wanted) {
        return IntStream.range(start, start + length).anyMatch(at -> buffer[at] == wanted);
    }

    boolean startsWith(byte... prefix) {
        return length >= prefix.length && Arrays.equals(buffer, start, start + prefix.length, prefix, 0, prefix.length);
    }
}
