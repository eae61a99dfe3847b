package io.rdmo.internal.ops;

import io.rdmo.internal.cache.Cache;
import io.rdmo.internal.request.BatchCursor;
import io.rdmo.internal.request.BatchLayout;
import io.rdmo.internal.request.Outcome;
import io.rdmo.internal.request.Refusal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Every op: its stored code, its name in scripts and messages, and its implementation. A code is never reused. */
@SuppressWarnings("ImmutableEnumChecker") // No op has a field.
public enum OpsTable {
    UNKNOWN(BatchLayout.NO_OP, "request", OpsTable::refuse),
    APPEND(1, "append", new AppendOp()),
    SCATTER(2, "scatter", new ScatterOp()),
    FLUSH(BatchLayout.FLUSH, "flush", new FlushOp()),
    PUSH(4, "push", new PushOp()),
    ADD(5, "add", new AddOp()),
    GUARDED_SCATTER(6, "scatter", new GuardedScatterOp());

    private static final OpsTable[] BY_CODE = new OpsTable[256];

    static {
        Arrays.fill(BY_CODE, UNKNOWN);
        for (OpsTable row : values()) {
            BY_CODE[row.code] = row;
        }
    }

    private final int code;
    private final String label;
    private final Op op;

    OpsTable(int code, String label, Op op) {
        this.code = code;
        this.label = label;
        this.op = op;
    }

    public int code() {
        return code;
    }

    /** Returns the op for a request's one-byte code. */
    public static Op of(int code) {
        return BY_CODE[code].op;
    }

    /** The op names that scripts may use. */
    public static List<String> names() {
        return Stream.of(values())
                .filter(row -> row != UNKNOWN)
                .map(row -> row.label)
                .distinct()
                .toList();
    }

    /** The op's name for messages. Any code is accepted, even an unknown one. */
    public static String nameOf(int code) {
        return (code >= 0 && code < BY_CODE.length ? BY_CODE[code] : UNKNOWN).label;
    }

    @SuppressWarnings("UnusedVariable")
    private static Outcome refuse(BatchCursor request, int most, Cache cache) {
        return request.isGap() ? Refusal.lost(request.sequence(), request.lastSequence()) : Refusal.MALFORMED;
    }
}
