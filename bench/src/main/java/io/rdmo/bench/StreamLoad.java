package io.rdmo.bench;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Requests;
import java.io.IOException;
import java.util.Map;

/** A load that is timed as a whole, from its first call to the answer to its last flush. */
abstract class StreamLoad implements Load {
    final Laps laps;
    private final Calls calls;

    StreamLoad(Laps laps, Calls calls) {
        this.laps = laps;
        this.calls = calls;
    }

    /** Makes the requests for one {@linkplain Laps.Stretch stretch}. */
    abstract void enqueue(Requests out, Payloads payloads, int lap, int first, int end);

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) throws IOException {
        long start = System.nanoTime();
        sendAndFlush(out, payloads);
        return Map.of(Trial.MAIN, Trial.rate(laps.total(), start));
    }

    final void sendAndFlush(Endpoint out, Payloads payloads) {
        laps.inStretches(calls.recordsAtATime(payloads.size), (lap, first, end) -> {
            if (calls == Calls.SINGLE) {
                enqueue(out, payloads, lap, first, end);
            } else {
                sendBatch(out, payloads, lap, first, end);
            }
        });
        out.flush(PATIENCE);
    }

    private void sendBatch(Endpoint out, Payloads payloads, int lap, int first, int end) {
        try (Batch batch = out.batch()) {
            enqueue(batch, payloads, lap, first, end);
            if (calls == Calls.AWAITED) {
                batch.flush(PATIENCE);
            } else {
                batch.commit();
            }
        }
    }
}
