package io.rdmo.internal.cli.script;

import io.rdmo.Requests;
import java.util.function.ToLongFunction;

/**
 * The request of one line, checked as far as a client can. Valid until the next line is read.
 *
 * @param bytes the request's size in a batch, apart from its header and operands
 * @param call adds the request to a batch, and returns its sequence
 */
record ParsedRequest(int bytes, ToLongFunction<Requests> call, Kind kind) {
    static final ParsedRequest FLUSH = new ParsedRequest(0, Requests::startFlush, Kind.FLUSH);

    enum Kind {
        PLAIN,
        FENCED,
        /** Adding a flush enqueues the batch. */
        FLUSH
    }

    ParsedRequest(int bytes, ToLongFunction<Requests> call) {
        this(bytes, call, Kind.PLAIN);
    }

    /** A flush is fenced already. */
    ParsedRequest fenced() {
        return kind == Kind.PLAIN ? new ParsedRequest(bytes, call, Kind.FENCED) : this;
    }

    long addTo(Requests batch) {
        return call.applyAsLong(kind == Kind.FENCED ? batch.fence() : batch);
    }
}
