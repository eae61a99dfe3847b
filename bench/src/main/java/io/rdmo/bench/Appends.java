package io.rdmo.bench;

import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Requests;
import java.util.Arrays;

/** Appends in a row. Each lap has a pointer of its own, so the stream wraps without waiting for anyone to reset one. */
class Appends extends StreamLoad {
    final Pointer[] tails;

    Appends(Region words, Region data, Laps laps, Calls calls) {
        super(laps, calls);
        tails = new Pointer[laps.count()];
        Arrays.setAll(tails, lap -> words.pointer((long) lap * Long.BYTES, data));
    }

    /** One lap, in batches. */
    Appends(Pointer tail, int count) {
        super(Laps.one(count), Calls.BATCHED);
        tails = new Pointer[] {tail};
    }

    @Override
    void enqueue(Requests out, Payloads payloads, int lap, int first, int end) {
        Pointer tail = tails[lap];
        for (int record = first; record < end; record++) {
            out.append(tail, payloads.pool, payloads.start(record), payloads.size);
        }
    }

    @Override
    public final void check(Payloads payloads) {
        for (Pointer tail : tails) {
            checkLength(tail, laps.records(), payloads.size);
        }
        laps.check(payloads, tails[0].bytes());
    }

    static void checkInOrder(Pointer tail, int count, Payloads payloads) {
        checkLength(tail, count, payloads.size);
        payloads.checkInOrder(count, tail.bytes());
    }

    static void checkLength(Pointer tail, int count, int recordBytes) {
        if (tail.value() != (long) count * recordBytes) {
            throw new IllegalStateException(tail + " is " + tail.value() + " after " + count + " appends");
        }
    }
}
