package io.rdmo.internal.link;

import static io.rdmo.internal.memory.Layouts.I64;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.ProtocolException;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReceiveSpaceTest {
    private static final int MIB = 1 << 20;
    private static final int WINDOW = 3 * MIB / 2;
    private static final int BUDGET = 20 * MIB;

    private final MemoryBudget budget = new MemoryBudget(BUDGET);

    /** A link's receiving side, and a peer that sends it numbered frames as far as its credit goes. */
    private final class Side implements AutoCloseable {
        final ByteQueue unsent = new ByteQueue();
        final ByteQueue stream = new ByteQueue();
        final Frame frame = new Frame(stream);
        final ReceiveSpace space = new ReceiveSpace(stream, WINDOW, budget, () -> this.rings++);
        int rings;
        int credit = WINDOW;
        long sent;
        long taken;

        void send(int length) {
            int place = Frame.begin(unsent, 1, sent, length);
            unsent.bytes().set(I64, place + length - Long.BYTES, ~sent++);
        }

        void deliver(int most) {
            int length = Math.min(Math.min(most, credit), unsent.size());
            stream.add(unsent.bytes(), unsent.start(), length);
            unsent.remove(length);
            credit -= length;
        }

        /** Returns whether there was a frame. */
        boolean take(boolean isQuiet) throws ProtocolException {
            if (frame.next()) {
                assertThat(frame.channel()).isEqualTo(taken);
                assertThat(frame.number(frame.length() - Long.BYTES)).isEqualTo(~taken++);
                return true;
            }
            space.admit(frame.awaitedBytes(), isQuiet);
            credit = WINDOW;
            return false;
        }

        /** Returns whether a payload of that length has landed. */
        boolean land(int length) {
            boolean isReserved = space.reserveLanding(length);
            if (isReserved) {
                space.landed();
            }
            return isReserved;
        }

        void receiveAll() throws ProtocolException {
            for (int turn = 0; turn < 100 && taken < sent; turn++) {
                deliver(WINDOW);
                take(false);
            }
        }

        long budgeted() {
            return space.landing.capacity() & -MIB;
        }

        @Override
        public void close() {
            unsent.close();
            space.close();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void linksThatWantFarMoreThanTheBudgetStayWithinItAndAllFinish(int seed) throws ProtocolException {
        Random random = new Random(seed);
        List<Side> sides = Stream.generate(Side::new).limit(5).toList();
        for (Side side : sides) {
            for (int i = 0; i < 30; i++) {
                side.send(Long.BYTES + random.nextInt(500_000));
            }
        }
        int[] landings = new int[sides.size()];
        for (int step = 0; step < 20_000; step++) {
            int chosen = random.nextInt(sides.size());
            Side side = sides.get(chosen);
            side.deliver(random.nextInt(WINDOW));
            side.space.yieldLanding(random.nextInt(50) == 0);
            if (landings[chosen] > 0) {
                landings[chosen] = side.land(landings[chosen]) ? 0 : landings[chosen];
            } else if (side.take(random.nextInt(50) == 0) && random.nextBoolean()) {
                landings[chosen] = 1 + random.nextInt(12 * MIB);
            }
            assertThat(sides.stream().mapToLong(Side::budgeted).sum()).isLessThanOrEqualTo(BUDGET);
            assertThat(side.stream.bytes().byteSize()).isLessThanOrEqualTo(ReceiveSpace.OWN_BYTES);
        }
        assertThat(sides).allMatch(side -> side.taken == 30);
        assertThat(landings).containsOnly(0);
        sides.forEach(Side::close);
        assertThat(budget.newShare(() -> {}).tryHold(BUDGET)).isTrue();
    }

    @Test
    void aLinkKeepsItsLandingBufferUntilAnotherWaitsAndThenLetsThatOneGoFirst() {
        try (Side first = new Side();
                Side second = new Side()) {
            assertThat(first.land(12 * MIB)).isTrue();
            first.space.yieldLanding(false);
            assertThat(first.budgeted()).isEqualTo(12 * MIB);

            assertThat(first.space.reserveLanding(12 * MIB)).isTrue();
            assertThat(second.land(12 * MIB)).isFalse();
            assertThat(first.rings).isPositive();
            first.space.yieldLanding(true);
            assertThat(first.budgeted()).as("while a device writes it").isEqualTo(12 * MIB);

            first.space.landed();
            first.space.yieldLanding(false);
            assertThat(first.land(12 * MIB)).isFalse();
            assertThat(second.land(12 * MIB)).isTrue();
        }
    }

    @Test
    void aQuietLinkGivesBackAllButAFewKibibytes() throws ProtocolException {
        try (Side side = new Side()) {
            side.send(400_000);
            side.receiveAll();
            assertThat(side.land(8 * MIB)).isTrue();

            side.take(true);
            side.space.yieldLanding(true);

            assertThat(side.stream.bytes().byteSize() + side.space.landing.capacity())
                    .isLessThan(64 << 10);
            assertThat(budget.newShare(() -> {}).tryHold(BUDGET)).isTrue();
        }
    }
}
