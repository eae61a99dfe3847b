package io.rdmo.bench;

import java.lang.foreign.MemorySegment;

/**
 * The length of a round: a stream that goes over the same memory so many times, without a break. Records are numbered
 * through the whole round, so each lap leaves other bytes than the one before.
 *
 * @param records how many each lap has
 */
record Laps(int count, int records) {
    /** With the default of 256 MiB of memory, a round is then 1 GiB. */
    static final int OF_A_STREAM = 4;

    /** Some records of one lap, from the first up to the end, by their numbers in the round. */
    @FunctionalInterface
    interface Stretch {
        void send(int lap, int first, int end);
    }

    static Laps one(int records) {
        return new Laps(1, records);
    }

    static Laps over(long memoryBytes, int recordBytes) {
        return new Laps(OF_A_STREAM, Math.toIntExact(memoryBytes / recordBytes));
    }

    int total() {
        return count * records;
    }

    /** The number of a lap's first record. */
    int start(int lap) {
        return lap * records;
    }

    int startOfLast() {
        return start(count - 1);
    }

    /** A loop that ends often is compiled as a whole method, as an application's would be. */
    void inStretches(int longest, Stretch stretch) {
        for (int lap = 0; lap < count; lap++) {
            for (int first = start(lap), end = start(lap + 1); first < end; first += longest) {
                stretch.send(lap, first, Math.min(end, first + longest));
            }
        }
    }

    /** Throws unless memory starts with the last lap's records in a row. */
    void check(Payloads payloads, MemorySegment memory) {
        for (int place = 0; place < records; place++) {
            payloads.check(startOfLast() + place, memory, (long) place * payloads.size);
        }
    }
}
