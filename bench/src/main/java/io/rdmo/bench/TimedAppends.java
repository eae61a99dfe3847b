package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import java.util.Map;

/** Appends at a steady pace, a call each. Each call is timed, and none waits for the worker's answer. */
record TimedAppends(Pointer tail, int count, Latencies latencies) implements Load {
    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        Map<String, Double> figures = latencies.measure(
                count, record -> out.append(tail, payloads.pool, payloads.start(record), payloads.size));
        out.flush(PATIENCE);
        return figures;
    }

    @Override
    public void check(Payloads payloads) {
        Appends.checkInOrder(tail, count, payloads);
    }
}
