package io.rdmo.simulator.queue;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.request.BatchCursor;
import java.util.Arrays;

/** An append, as the model remembers it and as a reader must find it. */
record Request(int length, int payloadHash, long checkpoint) {
    static final AppendOperands OPERANDS = new AppendOperands(1, 0, 2, 0, Long.MAX_VALUE);

    static Request of(byte[] payload, long checkpoint) {
        return new Request(payload.length, Arrays.hashCode(payload), checkpoint);
    }

    static Request at(BatchCursor cursor) {
        int length = cursor.itemLength(AppendOperands.BYTES);
        return of(cursor.bytes().asSlice(cursor.item(length), length).toArray(JAVA_BYTE), cursor.checkpoint());
    }
}
