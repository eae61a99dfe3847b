package io.rdmo.internal.gateway;

import io.rdmo.internal.link.Wire;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.SequencedMap;

/**
 * Holds the answers that found their sockets full, within one limit for all connections. No call ever waits for room:
 * past the limit, the client that has read nothing for longest loses its answer and its connection. Thread-safe.
 */
final class UnsentAnswers {
    static final int MAX_BYTES = 32 << 20;

    /** Beside the answer, a full connection may hold a TLS record on the heap. */
    private static final int RECORD_BYTES = 17 << 10;

    private record Unsent(ByteBuffer answer, Runnable onLoss) {}

    /** The connection that has waited longest comes first. */
    private final SequencedMap<Wire, Unsent> all = new LinkedHashMap<>();

    private long bytes;

    /** Keeps the answer until {@link #take}, or else drops it and runs {@code onLoss}, which must not wait. */
    synchronized void keep(Wire wire, ByteBuffer answer, Runnable onLoss) {
        bytes += cost(answer);
        while (bytes > MAX_BYTES && !all.isEmpty()) {
            Unsent oldest = all.pollFirstEntry().getValue();
            bytes -= cost(oldest.answer);
            oldest.onLoss.run();
        }
        all.put(wire, new Unsent(answer, onLoss));
    }

    /** Returns the connection's answer, or throws if it has been dropped. */
    synchronized ByteBuffer take(Wire wire) throws IOException {
        Unsent unsent = all.get(wire);
        if (unsent == null) {
            throw new IOException("it does not read its answer, and others need the memory");
        }
        forget(wire);
        return unsent.answer;
    }

    synchronized void forget(Wire wire) {
        Unsent unsent = all.remove(wire);
        bytes -= unsent == null ? 0 : cost(unsent.answer);
    }

    private static long cost(ByteBuffer answer) {
        return (long) answer.capacity() + RECORD_BYTES;
    }
}
