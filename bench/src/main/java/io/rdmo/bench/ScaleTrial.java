package io.rdmo.bench;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Pointer;
import io.rdmo.Rdmo;
import io.rdmo.Region;
import io.rdmo.Target;
import io.rdmo.internal.worker.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Appends from many endpoints in turn through many pointers at random: their time, and the worker's memory. */
final class ScaleTrial implements Trial {
    private static final int ENDPOINTS = 100;
    private static final int RECORD_BYTES = 64;
    private static final int BATCH_RECORDS = 256;

    private final Rdmo rdmo;
    private final Region words;
    private final Pointer[] tails;
    private final int[] choices;
    private final List<Endpoint> endpoints;
    private final Child worker;

    /** The last two multiply 100 endpoints and 4,096 pointers. */
    ScaleTrial(Path directory, int requests, int endpointFactor, int pointerFactor) throws IOException {
        rdmo = Rdmo.open(directory);
        Target target = rdmo.target("bench");
        tails = new Pointer[SpreadAppends.POINTERS * pointerFactor];
        long capacity = (long) Math.ceilDiv(requests, tails.length) * RECORD_BYTES;
        words = target.create("words", (long) tails.length * Long.BYTES);
        Region data = target.create("data", tails.length * capacity);
        Arrays.setAll(tails, i -> words.pointer((long) i * Long.BYTES, data).slice(i * capacity, capacity));
        choices = Arrays.stream(Payloads.shuffled(requests))
                .map(i -> i % tails.length)
                .toArray();
        endpoints = IntStream.range(0, ENDPOINTS * endpointFactor)
                .mapToObj(_ -> target.endpoint())
                .toList();
        worker = WorkerProcess.start(directory, Settings.DEFAULTS);
    }

    @Override
    public Map<String, Double> round(int number) throws IOException {
        words.bytes().fill((byte) 0);
        long start = System.nanoTime();
        for (int first = 0; first < choices.length; first += BATCH_RECORDS) {
            send(endpoints.get(first / BATCH_RECORDS % endpoints.size()), first, number);
        }
        endpoints.forEach(out -> out.flush(Load.PATIENCE));
        double millis = Trial.millis(start);
        check(number);
        double live = worker.round(WorkerProcess.AFTER_COLLECTING).getOrDefault(WorkerProcess.HEAP, Double.NaN);
        return Map.of(MAIN, millis, "worker_live_heap_mib", live / (1 << 20));
    }

    /** The endpoints' order is the worker's choice, so a record starts with its number, and ends with its round's. */
    private void send(Endpoint out, int first, int round) {
        MemorySegment record = MemorySegment.ofArray(new byte[RECORD_BYTES]);
        record.set(JAVA_INT_UNALIGNED, RECORD_BYTES - Integer.BYTES, round);
        try (Batch batch = out.batch()) {
            for (int i = first; i < Math.min(choices.length, first + BATCH_RECORDS); i++) {
                record.set(JAVA_INT_UNALIGNED, 0, i);
                batch.append(tails[choices[i]], record);
            }
            batch.commit();
        }
    }

    private void check(int round) {
        BitSet seen = new BitSet(choices.length);
        for (int slice = 0; slice < tails.length; slice++) {
            MemorySegment bytes = tails[slice].bytes();
            for (long at = 0; at < bytes.byteSize(); at += RECORD_BYTES) {
                int record = bytes.get(JAVA_INT_UNALIGNED, at);
                int stamp = bytes.get(JAVA_INT_UNALIGNED, at + RECORD_BYTES - Integer.BYTES);
                if (choices[record] != slice || stamp != round || seen.get(record)) {
                    throw new IllegalStateException("record " + record + " is misplaced, stale or there twice");
                }
                seen.set(record);
            }
        }
        if (seen.cardinality() != choices.length) {
            throw new IllegalStateException("record " + seen.nextClearBit(0) + " is missing");
        }
    }

    @Override
    public void close() throws IOException {
        try (rdmo) {
            worker.close();
        }
    }
}
