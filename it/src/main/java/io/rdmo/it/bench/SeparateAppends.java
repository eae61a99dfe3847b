package io.rdmo.it.bench;

import io.rdmo.Pointer;
import io.rdmo.Region;
import io.rdmo.Requests;
import java.util.Arrays;

/**
 * Appends that form no runs, so that the worker has a write of its own for each. Every other one names a slice that is
 * a byte shorter.
 */
final class SeparateAppends extends Appends {
    private final Pointer[] twins;

    SeparateAppends(Region words, Region data, Laps laps) {
        super(words, data, laps, Calls.BATCHED);
        twins = Arrays.stream(tails).map(tail -> tail.slice(0, data.size() - 1)).toArray(Pointer[]::new);
    }

    @Override
    void enqueue(Requests out, Payloads payloads, int lap, int first, int end) {
        for (int record = first; record < end; record++) {
            out.append(record % 2 == 0 ? twins[lap] : tails[lap], payloads.pool, payloads.start(record), payloads.size);
        }
    }
}
