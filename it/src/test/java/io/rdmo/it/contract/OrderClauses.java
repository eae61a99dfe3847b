package io.rdmo.it.contract;

import static io.rdmo.testing.Sandbox.PATIENCE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmo.Batch;
import io.rdmo.Endpoint;
import io.rdmo.Region;
import io.rdmo.Requests;
import io.rdmo.Scatter;
import io.rdmo.Status;
import io.rdmo.testing.Seeds;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Memory ends as if one thread had run all requests, each endpoint's in sequence. */
abstract class OrderClauses extends Clauses {
    private static final int STRIPE_BYTES = 256;
    private static final int WORDS_PER_STRIPE = 3;
    private static final int CAPACITY = 128;

    OrderClauses(Deployment deployment) {
        super(deployment);
    }

    @Test
    void twoEndpointsShareAPointerAndEachKeepsItsOrder() throws Exception {
        int each = 2000;
        Endpoint other = newEndpoint();
        Future<Long> rival = meanwhile(() -> count(other, -1, each));
        count(out, 1, each);
        resultOf(rival);

        assertThat(tail.value()).isEqualTo(2L * each * Long.BYTES);
        long[] log = ownedTail.bytes().toArray(JAVA_LONG_UNALIGNED);
        long[] inOrder = LongStream.rangeClosed(1, each).toArray();
        assertThat(Arrays.stream(log).filter(number -> number > 0).toArray()).isEqualTo(inOrder);
        assertThat(Arrays.stream(log)
                        .map(number -> -number)
                        .filter(number -> number > 0)
                        .toArray())
                .isEqualTo(inOrder);
    }

    private long count(Endpoint endpoint, int sign, int last) {
        try (Batch batch = endpoint.batch()) {
            for (long number = 1; number <= last; number++) {
                batch.append(tail, word(sign * number));
                if (number % 20 == 0) {
                    batch.commit();
                }
            }
            batch.flush(PATIENCE);
        }
        return endpoint.sequence();
    }

    /** The order between endpoints is the worker's choice, so each has a stripe of both regions until all have flushed. */
    @Test
    void aRandomProgramEndsAsItDoesOnAByteArray() {
        long seed = Seeds.next("the contract's random program");
        Random random = new Random(seed);
        List<Modelled> regions = List.of(new Modelled(words), new Modelled(data));
        List<Actor> actors = List.of(new Actor(out, random, regions), new Actor(newEndpoint(), random, regions));

        for (int round = 0; round < 10; round++) {
            actors.getFirst().stripe = round % 2 * STRIPE_BYTES;
            actors.getLast().stripe = (round + 1) % 2 * STRIPE_BYTES;
            for (int step = 0; step < 40; step++) {
                actors.get(random.nextInt(2)).act();
            }
            actors.forEach(Actor::flush);
            for (Modelled modelled : regions) {
                byte[] actual = new byte[modelled.bytes.capacity()];
                modelled.region.read(0, actual);
                byte[] expected = new byte[actual.length];
                modelled.bytes.get(0, expected);
                assertThat(actual)
                        .as("%s, seed %d, round %d", modelled.region, seed, round)
                        .isEqualTo(expected);
            }
        }
    }

    private record Modelled(Region region, ByteBuffer bytes) {
        Modelled(Region region) {
            this(region, ByteBuffer.allocate(2 * STRIPE_BYTES).order(ByteOrder.LITTLE_ENDIAN));
        }
    }

    /** A stripe starts with words that every op writes, and ends with two slices that overlap. */
    private final class Actor {
        private final Random random;
        private final List<Modelled> regions;
        private final List<Status> refusals = new ArrayList<>();
        private Endpoint endpoint;
        private long firstRefused;
        private int stripe;

        Actor(Endpoint endpoint, Random random, List<Modelled> regions) {
            this.endpoint = endpoint;
            this.random = random;
            this.regions = regions;
        }

        void act() {
            switch (random.nextInt(20)) {
                case 0 -> endpoint = reopen(endpoint);
                case 1 -> endpoint.startFlush();
                case 2, 3, 4 -> flush();
                case 5, 6, 7, 8, 9, 10 -> {
                    try (Batch batch = endpoint.batch()) {
                        for (int left = random.nextInt(12); left > 0; left--) {
                            request(batch);
                        }
                        batch.commit();
                    }
                }
                default -> request(endpoint);
            }
        }

        private void request(Requests requests) {
            boolean isFenced = random.nextInt(8) == 0;
            if (isFenced) {
                requests.fence();
            }
            boolean runs = !isFenced || refusals.isEmpty();
            long sequence = switch (random.nextInt(4)) {
                case 0 -> scatter(requests, runs);
                case 1 -> add(requests, runs);
                default -> append(requests, runs);
            };
            if (!runs) {
                refuse(sequence, Status.FENCE_BROKEN);
            }
        }

        private long append(Requests requests, boolean runs) {
            Modelled holder = anyRegion();
            Modelled into = anyRegion();
            int offset = anyWord();
            int base = stripe + 64 * random.nextInt(1, 3);
            byte[] payload = pattern(random.nextLong(), random.nextInt(20));
            long sequence =
                    requests.append(holder.region.pointer(offset, into.region).slice(base, CAPACITY), payload);
            long value = holder.bytes.getLong(offset);
            if (runs && (value < 0 || value > CAPACITY - payload.length)) {
                refuse(sequence, Status.REGION_FULL);
            } else if (runs) {
                into.bytes.put(base + (int) value, payload);
                holder.bytes.putLong(offset, value + payload.length);
            }
            return sequence;
        }

        private long scatter(Requests requests, boolean runs) {
            Scatter scatter = new Scatter();
            for (int left = random.nextInt(5); left > 0; left--) {
                Modelled into = anyRegion();
                boolean ontoWord = random.nextBoolean();
                byte[] payload = ontoWord ? word(random.nextInt(64)) : pattern(random.nextLong(), random.nextInt(30));
                int offset = ontoWord ? anyWord() : stripe + random.nextInt(STRIPE_BYTES - payload.length + 1);
                scatter.put(into.region, offset, payload);
                if (runs) {
                    into.bytes.put(offset, payload);
                }
            }
            return requests.scatter(scatter);
        }

        private long add(Requests requests, boolean runs) {
            Modelled holder = anyRegion();
            int offset = anyWord();
            int value = random.nextInt(-8, 9);
            if (runs) {
                holder.bytes.putLong(offset, holder.bytes.getLong(offset) + value);
            }
            return requests.add(holder.region, offset, value);
        }

        private Modelled anyRegion() {
            return regions.get(random.nextInt(regions.size()));
        }

        private int anyWord() {
            return stripe + Long.BYTES * random.nextInt(WORDS_PER_STRIPE);
        }

        private void refuse(long sequence, Status status) {
            firstRefused = refusals.isEmpty() ? sequence : firstRefused;
            refusals.add(status);
        }

        void flush() {
            if (refusals.isEmpty()) {
                endpoint.flush(PATIENCE);
            } else {
                assertRefused(endpoint, firstRefused, refusals.getFirst(), refusals.size());
                refusals.clear();
            }
        }
    }
}
