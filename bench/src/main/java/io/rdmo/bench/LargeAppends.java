package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.KeptSpan;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.internal.memory.Layouts;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;

/** Appends from a kept span of native memory, which a socket sends from where it is, and libfabric reads by RMA. */
final class LargeAppends extends Appends {
    private final Rdmo rdmo;
    private MemorySegment pool = MemorySegment.NULL;

    LargeAppends(Rdmo rdmo, Region words, Region data, Laps laps) {
        super(words, data, laps, Calls.SINGLE);
        this.rdmo = rdmo;
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            pool = arena.allocateFrom(Layouts.I8, payloads.pool);
            try (KeptSpan _ = rdmo.keep(pool)) {
                return super.send(out, payloads);
            }
        }
    }

    @Override
    void enqueue(Requests out, Payloads payloads, int lap, int first, int end) {
        for (int record = first; record < end; record++) {
            out.append(tails[lap], pool.asSlice(payloads.start(record), payloads.size));
        }
    }
}
