package io.rdmo.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/**
 * Threads that send at once into one log. Each thread has payloads of its own, which start with its number, so
 * the log shows whether each thread's records came once and in order. The log does not wrap, since only its reader
 * knows which records share a lap.
 */
final class Senders {
    /** How many the cases on one host have. */
    static final int THREADS = 16;

    private final Laps ofEach;
    private final Payloads[] payloads;

    /** The threads share that many records, and take their payloads from those of the round. */
    Senders(int threads, int records, Payloads round) {
        ofEach = Laps.one(records / threads);
        payloads = new Payloads[threads];
        Arrays.setAll(payloads, thread -> round.markedWith((byte) thread));
    }

    /** Returns once each thread has sent its records, through a sender that it makes for its payloads. */
    void run(Function<Payloads, Laps.Stretch> senders) {
        try (ExecutorService threads = Executors.newFixedThreadPool(payloads.length)) {
            Arrays.stream(payloads)
                    .map(own -> CompletableFuture.runAsync(
                            () -> ofEach.inStretches(Calls.SINGLE.recordsAtATime(own.size), senders.apply(own)),
                            threads))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    void check(MemorySegment log) {
        int[] next = new int[payloads.length];
        for (int place = 0; place < payloads.length * ofEach.records(); place++) {
            long offset = (long) place * payloads[0].size;
            int thread = log.get(JAVA_BYTE, offset);
            if (thread < 0 || thread >= payloads.length || next[thread] == ofEach.records()) {
                throw new IllegalStateException("no thread has sent the record at offset " + offset);
            }
            payloads[thread].check(next[thread]++, log, offset);
        }
    }
}
