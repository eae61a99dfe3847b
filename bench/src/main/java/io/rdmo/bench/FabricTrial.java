package io.rdmo.bench;

import io.rdmo.internal.fabric.FabricException;
import io.rdmo.internal.fabric.Peer;
import io.rdmo.internal.link.Message;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The provider's own speed on loopback: a ping-pong of messages, or else an RMA write for each record. */
final class FabricTrial implements Trial {
    private final Case measured;
    private final int count;
    private final BareFabric own;
    private final Child other;
    private final Peer peer;
    private final long address;
    private final long key;
    private final Latencies latencies = new Latencies(Latencies.Pace.BACK_TO_BACK);

    FabricTrial(Case measured, Path directory, long bytes) throws IOException {
        this.measured = measured;
        count = measured.isRate() ? Math.toIntExact(bytes / measured.recordBytes) : Roundtrips.overNetwork(bytes);
        own = new BareFabric(
                directory, "near", Arena.ofAuto().allocate(new Payloads(measured.recordBytes, 0).pool.length));
        other = new Child(Far.class, List.of(), directory, measured.name(), count);
        Message card = own.card("far");
        peer = own.adapter.insert(card.bytes());
        address = card.number();
        key = card.number();
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        Payloads payloads = new Payloads(measured.recordBytes, number);
        own.memory.bytes().copyFrom(MemorySegment.ofArray(payloads.pool));
        other.begin(number);
        Map<String, Double> figures =
                measured.isRate() ? write(payloads) : latencies.measure(count, record -> ping(payloads, record));
        own.drain();
        other.answer();
        return figures;
    }

    private void ping(Payloads payloads, int record) {
        try {
            own.send(peer, own.memory.bytes(), payloads.start(record), payloads.size);
            own.awaitMessage();
            payloads.check(record, own.last, 0);
        } catch (FabricException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Map<String, Double> write(Payloads payloads) throws IOException {
        long start = System.nanoTime();
        for (int record = 0; record < count; record++) {
            while (!own.adapter.write(
                    peer,
                    own.memory,
                    payloads.start(record),
                    address + (long) record * payloads.size,
                    key,
                    payloads.size,
                    0)) {
                own.poll();
            }
        }
        own.drain();
        double rate = Trial.rate(count, start);
        own.send(peer, own.last, 0, 1);
        return Map.of(MAIN, rate);
    }

    @Override
    public void close() throws IOException {
        try (own) {
            other.close();
        }
    }

    /** The other process. It sends each message back, or checks its memory once it is told that the writes are done. */
    record Far(BareFabric own, Peer peer, Case measured, int count) implements Trial {
        public static void main(String[] arguments) throws IOException, InterruptedException {
            Case measured = Case.valueOf(arguments[1]);
            int count = Integer.parseInt(arguments[2]);
            BareFabric own = new BareFabric(
                    Path.of(arguments[0]), "far", Arena.global().allocate((long) count * measured.recordBytes));
            Child.serve(new Far(own, own.adapter.insert(own.card("near").bytes()), measured, count));
        }

        @Override
        public Map<String, Double> round(int number) throws IOException {
            if (measured.isRate()) {
                own.awaitMessage();
                new Payloads(measured.recordBytes, number).checkInOrder(count, own.memory.bytes());
                return Map.of();
            }
            for (int record = 0; record < count; record++) {
                own.awaitMessage();
                own.send(peer, own.last, 0, measured.recordBytes);
            }
            own.drain();
            return Map.of();
        }

        @Override
        public void close() {
            own.close();
        }
    }
}
