package io.rdmo.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import java.util.Map;

/** An append with a flush in its batch, and the wait for the answer. */
record Roundtrips(Pointer tail, int count, Latencies latencies) implements Load {
    /** How many a round makes over the network, for a region of that size. */
    static int overNetwork(long bytes) {
        return Latencies.Pace.BACK_TO_BACK.count(bytes) / 16;
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        try (Batch batch = out.batch()) {
            return latencies.measure(count, record -> {
                batch.append(tail, payloads.pool, payloads.start(record), payloads.size);
                batch.flush(PATIENCE);
            });
        }
    }

    @Override
    public void check(Payloads payloads) {
        Appends.checkInOrder(tail, count, payloads);
    }
}
