package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Requests;
import java.io.IOException;
import java.util.Map;

/** Pushes to a ring, a call each, timed until its reader, in a third process, has read and released the last. */
final class Pushes extends StreamLoad {
    static final int RING_BYTES = 16 << 20;

    private final Region ring;
    private final Child reader;
    private Map<String, Double> seen = Map.of();

    Pushes(Region ring, Laps laps, Child reader) {
        super(laps, Calls.SINGLE);
        this.ring = ring;
        this.reader = reader;
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) throws IOException {
        reader.begin(0);
        long start = System.nanoTime();
        sendAndFlush(out, payloads);
        seen = reader.answer();
        return Map.of(Trial.MAIN, Trial.rate(laps.total(), start));
    }

    @Override
    void enqueue(Requests out, Payloads payloads, int lap, int first, int end) {
        for (int record = first; record < end; record++) {
            out.push(ring, payloads.pool, payloads.start(record), payloads.size);
        }
    }

    @Override
    public void check(Payloads payloads) {
        ReaderProcess.check(seen, payloads, laps.total());
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
