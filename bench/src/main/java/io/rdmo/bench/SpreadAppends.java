package io.rdmo.bench;

import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Requests;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Appends that fill 4,096 slices in each lap, each through a pointer drawn at random. */
final class SpreadAppends extends StreamLoad {
    static final int POINTERS = 4096;

    private final Region data;
    private final Pointer[][] tails;
    private final int[] choices;
    private final long capacity;

    SpreadAppends(Region words, Region data, Laps laps, Calls calls) {
        super(laps, calls);
        this.data = data;
        capacity = data.size() / POINTERS;
        tails = new Pointer[laps.count()][POINTERS];
        for (int lap = 0; lap < laps.count(); lap++) {
            long firstWord = (long) lap * POINTERS;
            Arrays.setAll(
                    tails[lap],
                    i -> words.pointer((firstWord + i) * Long.BYTES, data).slice(i * capacity, capacity));
        }
        choices = Arrays.stream(Payloads.shuffled(laps.records()))
                .map(i -> i % POINTERS)
                .toArray();
    }

    @Override
    void enqueue(Requests out, Payloads payloads, int lap, int first, int end) {
        Pointer[] slices = tails[lap];
        int start = laps.start(lap);
        for (int record = first; record < end; record++) {
            out.append(slices[choices[record - start]], payloads.pool, payloads.start(record), payloads.size);
        }
    }

    @Override
    public void check(Payloads payloads) {
        long[] lengths = new long[POINTERS];
        MemorySegment memory = data.bytes();
        for (int place = 0; place < choices.length; place++) {
            int slice = choices[place];
            payloads.check(laps.startOfLast() + place, memory, slice * capacity + lengths[slice]);
            lengths[slice] += payloads.size;
        }
        for (Pointer[] slices : tails) {
            if (!Arrays.equals(
                    lengths, Arrays.stream(slices).mapToLong(Pointer::value).toArray())) {
                throw new IllegalStateException("the pointers do not add up to what was appended");
            }
        }
    }
}
