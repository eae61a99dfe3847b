package io.rdmo.it.bench;

import io.rdmo.Rdmo;
import io.rdmo.RingReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A ring's reader. Each round it compares that many records with what was sent, and releases each. */
final class ReaderProcess implements Trial {
    static final String RING = "ring";

    private final Rdmo rdmo;
    private final RingReader reader;
    private final int count;

    ReaderProcess(Path directory, int count) {
        rdmo = Rdmo.open(directory);
        reader = rdmo.target("bench").region(RING).reader();
        this.count = count;
    }

    static Child start(Path directory, int count) throws IOException {
        return new Child(ReaderProcess.class, List.of(), directory, count);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Child.serve(new ReaderProcess(Path.of(arguments[0]), Integer.parseInt(arguments[1])));
    }

    @Override
    public Map<String, Double> round(int number) {
        Payloads payloads = new Payloads(Case.RING_64.recordBytes, number);
        for (int record = 0; record < count; record++) {
            consume(payloads, record);
        }
        return Map.of();
    }

    private void consume(Payloads payloads, int record) {
        if (!reader.next(Load.PATIENCE)) {
            throw new IllegalStateException("record " + record + " never came");
        }
        payloads.check(record, reader.payload(), 0);
        reader.release();
    }

    @Override
    public void close() {
        rdmo.close();
    }
}
