package io.rdmo.internal.monitor;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** An HTTP response, which any number of connections can send without a copy of its body. */
@SuppressWarnings("ArrayRecordComponent") // Nothing changes or compares it.
record Response(String status, String type, byte[] body) {
    static final String OK = "200 OK";

    static Response text(String status, String line) {
        return new Response(status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }

    ByteBuffer[] bytes(boolean withBody) {
        String head = "HTTP/1.1 " + status + "\r\nContent-Type: " + type + "\r\nContent-Length: " + body.length
                + "\r\nAllow: GET, HEAD\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n";
        return new ByteBuffer[] {
            ByteBuffer.wrap(head.getBytes(US_ASCII)), ByteBuffer.wrap(body, 0, withBody ? body.length : 0)
        };
    }
}
