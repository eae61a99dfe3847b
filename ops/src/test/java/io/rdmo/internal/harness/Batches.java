package io.rdmo.internal.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.NativeBuffer;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Puts calls through the real writers, with none of a client's checks. */
public final class Batches {
    /** Kept, because a writer's native buffer costs more to make than a simulated request does to run. */
    private static final ThreadLocal<ScatterWriter> BODY = ThreadLocal.withInitial(ScatterWriter::new);

    private Batches() {}

    public static void add(BatchWriter batch, Call call) {
        switch (call) {
            case Call.Append(AppendOperands pointer, String payload) -> {
                copy(payload, batch.buffer(), batch.placeItem(pointer, payload.length()));
                batch.addItem(pointer, payload.length());
            }
            case Call.Scatter scatter -> {
                ScatterWriter body = BODY.get();
                body.clear();
                for (Call.Entry entry : scatter.entries()) {
                    int length = entry.payload().length();
                    int place = body.place(length);
                    System.arraycopy(entry.payload().getBytes(ISO_8859_1), 0, body.bytes(), place, length);
                    body.add(entry.region(), entry.offset(), length);
                }
                body.addTo(batch);
            }
            case Call.Flush _ -> batch.addFlush();
            case Call.Fenced(Call inner) -> {
                batch.fence();
                add(batch, inner);
            }
        }
    }

    /** A copy of a sealed batch. */
    public static byte[] bytesOf(BatchWriter batch) {
        return batch.buffer().segment().asSlice(0, batch.length()).toArray(ValueLayout.JAVA_BYTE);
    }

    private static void copy(String payload, NativeBuffer buffer, int place) {
        MemorySegment.copy(Call.bytes(payload), 0, buffer.segment(), ValueLayout.JAVA_BYTE, place, payload.length());
    }
}
