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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;

/**
 * 64 endpoints that append through one pointer, a batch each in turn. That gives their total rate, but shares that are
 * the sender's doing. So they then enqueue as much again while paused, and the shares are those of the first half that the
 * worker applies, when every endpoint has more waiting. An even share is 1.
 */
final class EndpointsTrial implements Trial {
    private static final int ENDPOINTS = 64;
    private static final int RECORD_BYTES = 64;

    private final Rdmo rdmo;
    private final Target target;
    private final Region data;
    private final Pointer tail;
    private final int batchRecords;
    private final int batches;
    private final Child worker;
    private final boolean renews;
    private final List<Endpoint> endpoints = new ArrayList<>();

    /** The first record of each batch, which says whose it is and which. */
    private final byte[] label = new byte[RECORD_BYTES];

    /** Endpoints that it renews for each round are measured over their first megabytes, which take small pages. */
    EndpointsTrial(Path directory, long bytes, boolean renews) throws IOException {
        this.renews = renews;
        rdmo = Rdmo.open(directory);
        target = rdmo.target("bench");
        data = target.create("data", bytes);
        tail = target.create("words", Long.BYTES).pointer(0, data);
        int batchBytes = (int) Math.min(Calls.BATCH_BYTES, bytes / ENDPOINTS / 2);
        batchRecords = batchBytes / RECORD_BYTES;
        batches = (int) (bytes / batchBytes);
        worker = WorkerProcess.start(directory, new Settings(1, 4 * bytes, Settings.DEFAULTS.backlogBytes(), false));
    }

    @Override
    public Map<String, Double> round(int number) {
        while (endpoints.size() < ENDPOINTS) {
            endpoints.add(target.endpoint("e" + endpoints.size()));
        }
        flush();

        Payloads streamed = new Payloads(RECORD_BYTES, 2L * number);
        data.bytes().fill((byte) 0);
        tail.set(0);
        long start = System.nanoTime();
        send(streamed);
        flush();
        double rate = Trial.rate((long) batches * batchRecords, start);
        check(tail.bytes(), streamed);

        Payloads queued = new Payloads(RECORD_BYTES, 2L * number + 1);
        target.pause(Load.PATIENCE);
        tail.set(0);
        send(queued);
        target.resume();
        flush();
        IntSummaryStatistics shares = Arrays.stream(check(tail.bytes(), queued)).summaryStatistics();

        if (renews) {
            dropEndpoints();
        }
        return Map.of(
                MAIN,
                rate,
                "least_share",
                shares.getMin() / shares.getAverage(),
                "greatest_share",
                shares.getMax() / shares.getAverage());
    }

    private void send(Payloads payloads) {
        for (int number = 0; number < batches; number++) {
            send(endpoints.get(number % ENDPOINTS), number, payloads);
        }
    }

    private void send(Endpoint out, int number, Payloads payloads) {
        MemorySegment.ofArray(label).set(JAVA_INT_UNALIGNED, 0, number);
        try (Batch batch = out.batch()) {
            batch.append(tail, label);
            for (int record = number * batchRecords + 1; record < (number + 1) * batchRecords; record++) {
                batch.append(tail, payloads.pool, payloads.start(record), RECORD_BYTES);
            }
            batch.commit();
        }
    }

    private void dropEndpoints() {
        for (Endpoint out : endpoints) {
            out.close();
            target.dropEndpoint(out.name(), Load.PATIENCE);
        }
        endpoints.clear();
    }

    private void flush() {
        long[] flushes = endpoints.stream().mapToLong(Endpoint::startFlush).toArray();
        for (int i = 0; i < flushes.length; i++) {
            endpoints.get(i).awaitFlush(flushes[i], Load.PATIENCE);
        }
    }

    /** Throws unless the log has each endpoint's batches in order, and returns how many of each its first half has. */
    private int[] check(MemorySegment log, Payloads payloads) {
        long batchBytes = (long) batchRecords * RECORD_BYTES;
        if (log.byteSize() != batches * batchBytes) {
            throw new IllegalStateException(tail + " is " + log.byteSize() + " after " + batches + " batches");
        }
        int[] seen = new int[ENDPOINTS];
        int[] inFirstHalf = new int[ENDPOINTS];
        for (int place = 0; place < batches; place++) {
            int number = log.get(JAVA_INT_UNALIGNED, place * batchBytes);
            int endpoint = Math.floorMod(number, ENDPOINTS);
            if (number != seen[endpoint]++ * ENDPOINTS + endpoint) {
                throw new IllegalStateException("batch " + number + " is out of its endpoint's order");
            }
            inFirstHalf[endpoint] += place < batches / 2 ? 1 : 0;
            for (int i = 1; i < batchRecords; i++) {
                payloads.check(number * batchRecords + i, log, place * batchBytes + (long) i * RECORD_BYTES);
            }
        }
        return inFirstHalf;
    }

    @Override
    public void close() throws IOException {
        try (rdmo) {
            worker.close();
        }
    }
}
