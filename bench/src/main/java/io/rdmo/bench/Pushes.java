package io.rdmo.bench;

import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Requests;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Pushes to a ring, a call each, timed until each reader, in a process of its own, has read and released the last. */
final class Pushes extends StreamLoad {
    static final int RING_BYTES = 16 << 20;

    private final Region ring;
    private final List<Child> readers;
    private final List<Map<String, Double>> seen = new ArrayList<>();

    Pushes(Region ring, Laps laps, Child... readers) {
        super(laps, Calls.SINGLE);
        this.ring = ring;
        this.readers = List.of(readers);
    }

    @Override
    public Map<String, Double> send(Endpoint out, Payloads payloads) throws IOException {
        seen.clear();
        for (Child reader : readers) {
            reader.begin(0);
        }
        long start = System.nanoTime();
        sendAndFlush(out, payloads);
        for (Child reader : readers) {
            seen.add(reader.answer());
        }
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
        seen.forEach(figures -> ReaderProcess.check(figures, payloads, laps.total()));
    }

    @Override
    public void close() throws IOException {
        for (Child reader : readers) {
            reader.close();
        }
    }
}
