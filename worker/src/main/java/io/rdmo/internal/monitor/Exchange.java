package io.rdmo.internal.monitor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One HTTP connection, which carries one request and its response, and never blocks. The port's thread owns it. */
final class Exchange {
    static final int HEAD_BYTES = 8 << 10;

    private static final byte TLS_HANDSHAKE = 0x16;
    private static final Pattern REQUEST_LINE =
            Pattern.compile("([A-Z]+) (?:http://[^/ ]+)?(/[!->@-~]*)(?:\\?[!-~]*)? HTTP/1\\.[01]\r?\n");

    final long openedAt = System.nanoTime();
    private final SocketChannel channel;
    private final SelectionKey key;
    private final ByteBuffer head = ByteBuffer.allocate(HEAD_BYTES);
    private ByteBuffer[] response = {};
    private boolean hasAsked;
    private boolean wantsBody = true;

    Exchange(SocketChannel channel, Selector selector) throws IOException {
        this.channel = channel;
        key = channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, this);
    }

    /** Reads or writes what it can. Returns the path that is asked for, once, for the caller to {@link #answer}. */
    @Nullable
    String advance() {
        try {
            if (!hasAsked) {
                return readHead();
            } else if (response.length > 0) {
                write();
            } else if (channel.read(head.clear()) < 0) {
                close();
            }
        } catch (IOException gone) {
            close();
        }
        return null;
    }

    private @Nullable String readHead() throws IOException {
        int from = head.position();
        if (channel.read(head) < 0) {
            close();
        } else if (endsHead(from) || opensTls()) {
            return parse();
        } else if (!head.hasRemaining()) {
            answer(Response.text("431 Request Header Fields Too Large", "a request has at most 8 KiB"));
        }
        return null;
    }

    /** Whether the bytes from there on complete an empty line. */
    private boolean endsHead(int from) {
        for (int i = Math.max(from, 2); i < head.position(); i++) {
            if (head.get(i) == '\n' && head.get(head.get(i - 1) == '\r' ? i - 2 : i - 1) == '\n') {
                return true;
            }
        }
        return false;
    }

    /** Such a client sends no empty line, and would wait for an answer until its connection is closed. */
    private boolean opensTls() {
        return head.position() > 0 && head.get(0) == TLS_HANDSHAKE;
    }

    private @Nullable String parse() {
        hasAsked = true;
        key.interestOps(0);
        Matcher line = REQUEST_LINE.matcher(new String(head.array(), 0, head.position(), ISO_8859_1).stripLeading());
        if (!line.lookingAt()) {
            answer(Response.text("400 Bad Request", "this port speaks HTTP/1.1, without TLS"));
            return null;
        }
        wantsBody = !line.group(1).equals("HEAD");
        if (wantsBody && !line.group(1).equals("GET")) {
            answer(Response.text("405 Method Not Allowed", "use GET or HEAD"));
            return null;
        }
        return line.group(2);
    }

    void answer(Response answer) {
        hasAsked = true;
        if (isOpen()) {
            response = answer.bytes(wantsBody);
            key.interestOps(SelectionKey.OP_WRITE);
        }
    }

    private void write() throws IOException {
        channel.write(response);
        if (!response[0].hasRemaining() && !response[1].hasRemaining()) {
            response = new ByteBuffer[0];
            // To close with input unread would reset the connection, and might take the response from the client.
            channel.shutdownOutput();
            key.interestOps(SelectionKey.OP_READ);
        }
    }

    boolean isOpen() {
        return channel.isOpen();
    }

    void close() {
        try {
            channel.close();
        } catch (IOException closedAllTheSame) {
            key.cancel();
        }
    }
}
