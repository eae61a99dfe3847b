package io.rdmo.internal.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmo.internal.memory.RingLayout;
import io.rdmo.internal.ops.AddOp;
import io.rdmo.internal.ops.AppendOperands;
import io.rdmo.internal.ops.OpsTable;
import io.rdmo.internal.ops.PushOp;
import io.rdmo.internal.ops.RegionOperand;
import io.rdmo.internal.ops.ScatterWriter;
import io.rdmo.internal.request.BatchWriter;
import io.rdmo.internal.request.Condition;
import io.rdmo.internal.request.ResultTable;
import java.lang.foreign.ValueLayout;

/** Puts calls through the real writers, with none of a client's checks. */
public final class Batches {
    /** Kept, because a writer's native buffer costs more to make than a simulated request does to run. */
    private static final ThreadLocal<ScatterWriter> BODY = ThreadLocal.withInitial(ScatterWriter::new);

    private Batches() {}

    /** Adds a call of the endpoint whose id is 1. */
    public static void add(BatchWriter batch, Call call) {
        add(batch, 1, call);
    }

    public static void add(BatchWriter batch, long endpoint, Call call) {
        add(batch, endpoint, call, null, ResultTable.NO_SLOT);
    }

    private static void add(BatchWriter batch, long endpoint, Call call, Condition condition, int slot) {
        boolean hasPrefix = condition != null || slot != ResultTable.NO_SLOT;
        if (hasPrefix) {
            batch.setPrefix(condition, slot);
        }
        switch (call) {
            case Call.Append(AppendOperands pointer, String payload) -> {
                copy(payload, batch, batch.placeItem(pointer, payload.length()));
                batch.addItem(pointer, payload.length());
            }
            case Call.Scatter scatter -> bodyOf(scatter).addTo(batch);
            case Call.Guarded(int region, long offset, Call.Scatter scatter) -> {
                ScatterWriter body = bodyOf(scatter);
                body.guard(region, offset);
                body.addTo(batch);
            }
            case Call.Push(int generation, String payload) -> {
                RegionOperand ring = operand(OpsTable.PUSH, generation);
                int place = batch.placeItem(ring, (int) RingLayout.recordBytes(payload.length()));
                copy(payload, batch, PushOp.frame(batch, place, endpoint, payload.length()));
                PushOp.add(batch, ring, payload.length());
            }
            case Call.Add(int region, long offset, long value) -> {
                if (AddOp.write(batch, operand(OpsTable.ADD, region), offset, value) != null) {
                    throw new AssertionError("the batch has no room for " + call);
                }
            }
            case Call.Flush _ -> {
                batch.prepareFlush();
                batch.addFlush();
            }
            case Call.When(int region, long offset, long value, Call inner) ->
                add(batch, endpoint, inner, new Condition(region, offset, value), slot);
            case Call.Asking(int asked, Call inner) -> add(batch, endpoint, inner, condition, asked);
            case Call.Fenced(Call inner) -> {
                batch.fence();
                add(batch, endpoint, inner, condition, slot);
            }
        }
        if (hasPrefix) {
            batch.clearPrefix();
        }
    }

    private static ScatterWriter bodyOf(Call.Scatter scatter) {
        ScatterWriter body = BODY.get();
        body.clear();
        for (Call.Entry entry : scatter.entries()) {
            int length = entry.payload().length();
            int place = body.place(length);
            System.arraycopy(entry.payload().getBytes(ISO_8859_1), 0, body.bytes(), place, length);
            body.add(entry.region(), entry.offset(), length);
        }
        return body;
    }

    private static RegionOperand operand(OpsTable op, int generation) {
        return new RegionOperand(op.code(), generation);
    }

    /** A copy of a sealed batch. */
    public static byte[] bytesOf(BatchWriter batch) {
        return batch.bytes().asSlice(0, batch.length()).toArray(ValueLayout.JAVA_BYTE);
    }

    private static void copy(String payload, BatchWriter batch, int place) {
        batch.put(place, Call.bytes(payload), 0, payload.length());
    }
}
