package io.rdmo.worker;

import static io.rdmo.internal.memory.Layouts.I64;
import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.RefusedException;
import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.Scatter;
import io.rdmo.Status;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Several endpoints run a random program against a plain array. Their order among themselves is the worker's choice, so
 * each has its own stripe of the region, and the stripes change hands whenever all have flushed.
 */
@Tag("slow")
class RandomProgramTest extends Fixture {
    private static final int ENDPOINTS = 4;
    private static final int STRIPE = 256;

    private final byte[] model = new byte[ENDPOINTS * STRIPE];
    private final MemorySegment words = MemorySegment.ofArray(model);
    private Random random;
    private Region memory;

    static LongStream seeds() {
        Long chosen = Long.getLong("rdmo.seed");
        return chosen != null ? LongStream.of(chosen) : LongStream.rangeClosed(1, 6);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void memoryAndRefusalsMatchTheModel(long seed) {
        System.out.println("random program with -Drdmo.seed=" + seed);
        random = new Random(seed);
        memory = target.create("memory", model.length);
        List<Actor> actors =
                IntStream.range(0, ENDPOINTS).mapToObj(i -> new Actor("e" + i)).toList();
        sandbox.startWorker();

        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < ENDPOINTS; i++) {
                actors.get(i).stripe = (i + round) % ENDPOINTS * STRIPE;
            }
            for (int step = 0; step < 100; step++) {
                actors.get(random.nextInt(ENDPOINTS)).act();
            }
            target.resume();
            actors.forEach(Actor::flush);
            assertThat(memory.bytes().toArray(JAVA_BYTE))
                    .as("seed %d, round %d", seed, round)
                    .isEqualTo(model);
            int pointer = random.nextInt(ENDPOINTS) * STRIPE + 8 * random.nextInt(3);
            memory.pointer(pointer, memory).set(0);
            words.set(I64, pointer, 0);
        }
    }

    private byte[] payload() {
        byte[] payload = new byte[random.nextInt(4) * random.nextInt(6)];
        random.nextBytes(payload);
        return payload;
    }

    private final class Actor {
        private final String name;
        private final List<Status> refusals = new ArrayList<>();
        private Endpoint endpoint;
        private int stripe;
        private long sequence;
        private long firstRefused;

        Actor(String name) {
            this.name = name;
            endpoint = target.endpoint(name);
        }

        void act() {
            int choice = random.nextInt(200);
            if (choice < 1) {
                sandbox.restartWorker();
            } else if (choice < 3) {
                endpoint.close();
                endpoint = target.endpoint(name);
            } else if (choice < 6) {
                target.pause(PATIENCE);
            } else if (choice < 30) {
                target.resume();
                flush();
            } else if (choice < 40) {
                assertThat(endpoint.startFlush()).isEqualTo(++sequence);
            } else if (choice < 80) {
                try (Batch batch = endpoint.batch()) {
                    for (int left = random.nextInt(8); left > 0; left--) {
                        request(batch);
                    }
                    batch.commit();
                    batch.scatter(put(memory, stripe, "discarded"));
                }
            } else {
                request(endpoint);
            }
        }

        private void request(Requests requests) {
            boolean fenced = random.nextInt(8) == 0;
            if (fenced) {
                requests.fence();
            }
            boolean broken = fenced && !refusals.isEmpty();
            sequence++;
            assertThat(random.nextInt(3) == 0 ? scatter(requests, broken) : append(requests, broken))
                    .isEqualTo(sequence);
        }

        /** Each stripe starts with three pointers. The slice of one takes in all three, and the other two overlap. */
        private long append(Requests requests, boolean broken) {
            int which = random.nextInt(3);
            int pointer = stripe + 8 * which;
            int base = stripe + 64 * (2 - which);
            int capacity = 128;
            byte[] payload = payload();
            long value = words.get(I64, pointer);
            if (broken) {
                refuse(Status.FENCE_BROKEN);
            } else if (value < 0 || value > capacity - payload.length) {
                refuse(Status.REGION_FULL);
            } else if (payload.length > 0 && base + value < pointer + 8 && pointer < base + value + payload.length) {
                refuse(Status.OVERLAPS_POINTER);
            } else {
                System.arraycopy(payload, 0, model, (int) (base + value), payload.length);
                words.set(I64, pointer, value + payload.length);
            }
            return requests.append(memory.pointer(pointer, memory).slice(base, capacity), payload);
        }

        private long scatter(Requests requests, boolean broken) {
            Scatter scatter = new Scatter();
            for (int left = random.nextInt(4); left > 0; left--) {
                boolean ontoPointer = random.nextInt(3) == 0;
                byte[] payload = ontoPointer ? word(random.nextInt(100)) : payload();
                int offset =
                        stripe + (ontoPointer ? 8 * random.nextInt(3) : random.nextInt(STRIPE - payload.length + 1));
                scatter.put(memory, offset, payload);
                if (!broken) {
                    System.arraycopy(payload, 0, model, offset, payload.length);
                }
            }
            if (broken) {
                refuse(Status.FENCE_BROKEN);
            }
            return requests.scatter(scatter);
        }

        private void refuse(Status status) {
            firstRefused = refusals.isEmpty() ? sequence : firstRefused;
            refusals.add(status);
        }

        void flush() {
            sequence++;
            if (refusals.isEmpty()) {
                endpoint.flush(PATIENCE);
                return;
            }
            assertThat(refusalOf(endpoint))
                    .extracting(RefusedException::sequence, RefusedException::status, RefusedException::count)
                    .containsExactly(firstRefused, refusals.getFirst(), (long) refusals.size());
            refusals.clear();
        }
    }
}
