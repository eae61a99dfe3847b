package io.rdmo.internal.ops;

import io.rdmo.internal.request.OpCode;
import io.rdmo.internal.request.Refusal;

/** The op for each code. */
public final class OpsTable {
    private static final Op APPEND = new Append();
    private static final Op SCATTER = new Scatter();
    private static final Op FLUSH = new Flush();
    private static final Op UNKNOWN = (request, _, _) ->
            request.isGap() ? Refusal.lost(request.sequence(), request.lastSequence()) : Refusal.MALFORMED;

    private OpsTable() {}

    public static Op of(int code) {
        return switch (code) {
            case OpCode.APPEND -> APPEND;
            case OpCode.SCATTER -> SCATTER;
            case OpCode.FLUSH -> FLUSH;
            default -> UNKNOWN;
        };
    }
}
