package io.rdmo.it.bench;

import io.rdmo.Endpoint;
import io.rdmo.KeptSpan;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.internal.memory.Layouts;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;

/** Appends from a kept span of native memory, which the worker reads by RMA. */
record LargeAppends(Rdmo rdmo, Pointer tail, int count) implements Load {
    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment pool = arena.allocateFrom(Layouts.I8, payloads.pool);
            try (KeptSpan _ = rdmo.keep(pool)) {
                long start = System.nanoTime();
                for (int record = 0; record < count; record++) {
                    out.append(tail, pool.asSlice(payloads.start(record), payloads.size));
                }
                out.flush(PATIENCE);
                return Map.of(Trial.MAIN, Trial.rate(count, start));
            }
        }
    }

    @Override
    public void check(Payloads payloads) {
        Appends.checkInOrder(tail, count, payloads);
    }
}
