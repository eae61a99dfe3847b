package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import java.util.Map;

/** Appends through one pointer from the threads of {@link Senders}, a call each, on a shared endpoint. */
record SharedAppends(Pointer tail, int threads, int count) implements Load {
    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) {
        Senders senders = new Senders(threads, count, payloads);
        long start = System.nanoTime();
        senders.run(own -> (_, first, end) -> {
            for (int record = first; record < end; record++) {
                out.append(tail, own.pool, own.start(record), own.size);
            }
        });
        out.flush(PATIENCE);
        return Map.of(Trial.MAIN, Trial.rate(count, start));
    }

    @Override
    public void check(Payloads payloads) {
        Appends.checkLength(tail, count, payloads.size);
        new Senders(threads, count, payloads).check(tail.bytes());
    }
}
